import type { Core } from "../core.ts";
import type { TurnCommands } from "../files/ready.ts";
import type { ActiveTurn } from "../turns/active-turn.ts";
import type { PlacedSession } from "../turns/place.ts";

/** Runs the repository's check on a writer's finished work. That runs the worker's code, so it asks like the worker. */
export async function checkWork(
  core: Core,
  active: ActiveTurn,
  { id, worktree }: PlacedSession,
  commands: TurnCommands,
) {
  if (!core.agents.workers.find(id)?.scope.length) return;
  const check = core.workspace.command(worktree, "check");
  if (!check?.trusted || (await core.workspace.changeSize(worktree, active.env))?.files === 0) return;
  if (!(await commands.approve(check.command))) return;
  active.action = check.command;
  const { passed } = await core.workspace.runCheck(worktree, commands);
  if (!active.signal.aborted) core.conversations.turns.update(active.turn, { check: passed ? "passed" : "failed" });
}
