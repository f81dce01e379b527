import { messageOf } from "../../contract/errors.ts";
import type { Core } from "../core.ts";
import { finishErasing } from "./forget.ts";

const indexDelayMs = 2000;

/** Starts what the history needs done in the background. None of it holds up the start, or runs at rest. */
export function startUpkeep(core: Core): void {
  const logFailure = (message: string) => (error: unknown) => core.log.warn({ problem: messageOf(error) }, message);
  core.snapshots.betweenExports(() => finishErasing(core)).catch(logFailure("bridge: could not finish erasing"));
  core.snapshots.startSchedule();

  // Indexing shortly after each burst of changes leaves a search little to catch up on.
  let isDue = false;
  const indexSoon = () => {
    if (isDue) return;
    isDue = true;
    setTimeout(() => {
      isDue = false;
      core.search.catchUp().catch(logFailure("bridge: could not update the search index"));
    }, indexDelayMs).unref();
  };
  core.store.outbox.listen((event) => "seq" in event && indexSoon());
  indexSoon();
}
