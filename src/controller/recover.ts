import { rm } from "node:fs/promises";
import { daemonEnvironment } from "../contract/caller.ts";
import { endLeftovers } from "../providers/supervision.ts";
import type { Core } from "./core.ts";
import { closeTurn } from "./turns/close-turn.ts";

const unseen = { stamp: null, reason: "it was written by recovery, after the daemon had stopped mid-turn" } as const;

/** Puts right whatever the last daemon left half-done. Every start runs it, and it is safe to repeat. */
export async function recover(core: Core): Promise<void> {
  await endLeftovers(core.store);
  await rm(core.providers.scratchFolder(), { recursive: true, force: true });
  const { turns } = core.conversations;
  for (const turn of turns.open()) {
    core.store.transaction(() => {
      if (turn.state !== "queued") closeTurn(core, turn, { state: "interrupted", holdQueue: true }, unseen);
      // No message runs unasked after a crash. A worker's place in its queue is not a message, and holds.
      else if (turn.origin === "person" && !core.agents.workers.find(turn.session)) turns.hold(turn.session);
    });
  }
  await core.workspace.reconcile(daemonEnvironment(process.env));
}
