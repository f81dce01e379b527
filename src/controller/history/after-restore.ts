import { existsSync, rmSync } from "node:fs";
import { restoredMarker } from "../../snapshots/restore.ts";
import type { Core } from "../core.ts";

/**
 * A restored history describes a past that providers, clients and the disk have moved on from. This drops all that
 * would act on it. It runs before recovery, and is safe to repeat.
 */
export function settleRestoredHistory(core: Core): void {
  const { store, agents, conversations, workspace } = core;
  const marker = restoredMarker(core.home);
  if (!existsSync(marker)) return;
  store.transaction(() => {
    store.outbox.restart();
    // The ids stay on record, so that import still knows those transcripts as Bridge's own.
    store.run("UPDATE provider_sessions SET last_seen = NULL");
    const { workers } = agents;
    for (const result of workers.owedOrchestrators().flatMap((id) => workers.owed(id))) workers.markDelivered(result);
    // Recovery fails the workers that were under way. That must not wake their orchestrators.
    for (const { orchestrator } of workers.unsettled()) {
      if (agents.get(orchestrator).life === "active") agents.update(orchestrator, { life: "stopped" });
    }
    for (const turn of conversations.turns.open()) conversations.turns.hold(turn.session);
    workspace.dropIntents();
    for (const path of workspace.unknownCheckouts()) {
      const text = `The restored history does not know the checkout ${path}. It was left as it is.`;
      store.outbox.announce({ type: "notice", text });
      core.log.warn({ path }, `bridge: ${text}`);
    }
  });
  rmSync(marker);
}
