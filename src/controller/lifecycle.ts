import { type Core, createCore, type Foundations } from "./core.ts";
import { scheduleSweeps } from "./files/worktrees.ts";
import { settleRestoredHistory } from "./history/after-restore.ts";
import { startUpkeep } from "./history/upkeep.ts";
import { recover } from "./recover.ts";
import { Scheduler } from "./scheduler.ts";

export type Controller = { core: Core; drain(): Promise<void>; close(): Promise<void> };

export async function startController(foundations: Foundations): Promise<Controller> {
  const core = createCore(foundations);
  settleRestoredHistory(core);
  await recover(core);
  startUpkeep(core);
  scheduleSweeps(core);
  const scheduler = new Scheduler(core);
  scheduler.start();
  return {
    core,
    drain: () => scheduler.drain(),
    async close() {
      core.closing.abort();
      for (const turn of core.active.values()) turn.interrupt();
      await scheduler.drain();
      await Promise.all([
        core.providers.closeAll(),
        core.workspace.close(),
        core.telemetry.close(),
        core.snapshots.close(),
      ]);
    },
  };
}
