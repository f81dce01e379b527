import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Tenants } from "../../trees/workspace/workspace.ts";
import { type Call, type Core, progressTo } from "../core.ts";
import { halt } from "../sessions/halt.ts";
import { resolveSession } from "../sessions/resolve.ts";
import { isInTurn } from "../sessions/status.ts";
import { isAtWork } from "../workers/queue.ts";
import { openCheckout, refreshChanges, setUpNow } from "./ready.ts";
import { resolveWorktree } from "./resolve.ts";

type ByWorktree = { worktree: string; dryRun?: boolean };

const firstSweepMs = 60_000;
const sweepEveryMs = 3_600_000;

/** The sessions in a worktree, as the workspace tree needs to know them. */
function tenantsOf(core: Core): Tenants {
  const { sessions, providers, agents } = core;
  return {
    reasons: (id) =>
      sessions.inWorktree(id).flatMap(({ id: session, slug }) => {
        const worker = agents.workers.find(session);
        return isInTurn(core, session) || (worker && isAtWork(worker)) ? `the session ${slug} is in a turn` : [];
      }),
    processes: async (id) =>
      (await Promise.all(sessions.inWorktree(id).map((session) => providers.processesOf(session.id)))).flat(),
    async vacate(id) {
      await Promise.all(sessions.inWorktree(id).map((session) => providers.close(session.id)));
    },
  };
}

async function removalBy(core: Core, call: Call) {
  const env = await core.environments.of(call);
  return { env, onProgress: progressTo(core, call), tenants: tenantsOf(core), signal: core.closing.signal };
}

export async function listWorktrees(core: Core, { inspect }: { inspect?: boolean }, call: Call) {
  return { worktrees: await core.workspace.list({ ...(await removalBy(core, call)), inspect }) };
}

export async function getWorktree(core: Core, input: ByWorktree, call: Call) {
  return core.workspace.describe((await resolveWorktree(core, input.worktree, call)).worktree);
}

export async function enter(core: Core, input: ByWorktree, call: Call) {
  const { session, worktree, ...readying } = await resolveWorktree(core, input.worktree, call);
  const { reopened, notices } = await openCheckout(core, worktree, readying);
  if (reopened) notices.push(...(await setUpNow(core, worktree, { ...readying, signal: call.signal })));
  const { path } = core.workspace.get(worktree);
  const cwd = join(path, session?.subfolder ?? "");
  return { path, cwd: existsSync(cwd) ? cwd : path, variables: core.workspace.variables(worktree), notices };
}

export async function reclaim(core: Core, { worktree: reference, dryRun }: ByWorktree, call: Call) {
  const { worktree } = await resolveWorktree(core, reference, call);
  return core.workspace.reclaim(worktree, { ...(await removalBy(core, call)), dryRun });
}

export async function discard(core: Core, { worktree: reference, dryRun }: ByWorktree, call: Call) {
  const { worktree } = await resolveWorktree(core, reference, call);
  const removal = await removalBy(core, call);
  const discarded = await core.workspace.discard(worktree, { ...removal, dryRun });
  if (discarded.reclaimed && !dryRun) await refreshChanges(core, worktree, removal.env);
  return discarded;
}

export async function reopen(core: Core, input: ByWorktree, call: Call) {
  const { worktree, env, onProgress } = await resolveWorktree(core, input.worktree, call);
  const { reopened, notices } = await core.workspace.reopen(worktree, { env, onProgress });
  if (reopened) notices.push(...(await setUpNow(core, worktree, { env, onProgress, signal: call.signal })));
  return { worktree: await core.workspace.describe(worktree), reopened, notices };
}

export async function sweep(core: Core, { dryRun }: { dryRun?: boolean }, call: Call) {
  return core.workspace.sweep({ ...(await removalBy(core, call)), dryRun });
}

export async function archive(core: Core, input: { session: string }, call: Call) {
  const { id, slug, worktree } = await resolveSession(core, input.session, call);
  await halt(core, id, "ended");
  core.sessions.update(id, { archived: true }, "archived");
  if (!worktree) return { slug, reclaimed: false, reasons: ["the session has no checkout"], setAside: [], notices: [] };
  return { slug, ...(await core.workspace.reclaim(worktree, await removalBy(core, call))) };
}

/** Runs retention shortly after the start, and then every hour. */
export function scheduleSweeps(core: Core): void {
  const run = async () => {
    const { worktrees, breaches } = await core.workspace.sweep({ ...(await removalBy(core, {})), unasked: true });
    for (const { path, nominated } of worktrees.filter(({ reclaimed }) => reclaimed)) {
      core.log.info({ path, nominated }, "bridge: reclaimed a checkout");
    }
    for (const breach of breaches) core.log.warn({ breach }, "bridge: worktree retention");
  };
  const runAfter = (delayMs: number) =>
    setTimeout(() => {
      if (core.closing.signal.aborted) return;
      run()
        .catch((err) => core.log.warn({ err }, "bridge: the worktrees could not be swept"))
        .finally(() => runAfter(sweepEveryMs));
    }, delayMs).unref();
  runAfter(firstSweepMs);
}
