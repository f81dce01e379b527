import type { Trees } from "../../contract/sessions.ts";
import type { Call, Core } from "../core.ts";
import { viewWorker } from "../workers/view.ts";
import { summaryOf } from "./list.ts";
import { resolveSession } from "./resolve.ts";

/** The workspace and agent trees of the whole task, and this session's own conversation. */
export async function trees(core: Core, input: { session: string }, call: Call): Promise<Trees> {
  const { id } = await resolveSession(core, input.session, call);
  const orchestrator = summaryOf(core, core.agents.get(id).root);
  const workers = core.agents.workers.inTree(orchestrator.id).map((worker) => viewWorker(core, worker));
  const records = [orchestrator, ...workers].flatMap(({ worktree }) =>
    worktree ? [core.workspace.get(worktree)] : [],
  );
  const worktrees = await Promise.all(
    records.map(async (record) => ({
      ...(await core.workspace.describe(record.id)),
      parent: record.parent,
      sessions: core.sessions.inWorktree(record.id).map((session) => session.id),
    })),
  );
  const leaf = core.conversations.head(id);
  return {
    workspace: { repository: records[0]?.repositoryPath ?? null, worktrees },
    agents: { orchestrator, workers },
    conversation: { leaf, branches: core.conversations.branches.outline(id, leaf) },
  };
}
