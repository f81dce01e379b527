import type { Environment } from "../../contract/caller.ts";
import { undoCreation } from "./checkouts/create.ts";
import { dropSpare } from "./checkouts/spare.ts";
import { type Context, exclusively } from "./context.ts";
import { takeBackUnfinished } from "./files/change.ts";
import { absenceOf } from "./inventory.ts";
import { settleRemoval } from "./reclaiming/reopen.ts";
import { clearScratch } from "./reclaiming/sweep.ts";

/** Finishes or takes back each recorded intent. One that cannot be settled now stays recorded, and stops no other. */
export async function reconcile(context: Context, env: Environment): Promise<void> {
  for (const { id, path } of context.inventory.inPhase("creating", "reclaiming", "removing", "reopening", "present")) {
    await exclusively(context, id, async (found) => {
      // Deleting a spare takes seconds, and nothing waits for it.
      const drop = () => dropSpare(context, found);
      if (found.phase === "creating" && found.kind === "spare")
        return context.background.start("bridge: a spare was not deleted", drop);
      if (found.phase === "creating") return undoCreation(context, found, env);
      const worktree = await settleRemoval(context, found, env);
      if (!absenceOf(worktree)) await takeBackUnfinished(context, worktree, env);
    }).catch((err) => context.log.warn({ err, path }, "bridge: a worktree could not be put right"));
  }
  await clearScratch(context, performance.timeOrigin);
}
