import { readdirSync } from "node:fs";
import { join } from "node:path";
import { BridgeError } from "../../contract/errors.ts";
import type { Forgetting } from "../../contract/history.ts";
import type { SessionId } from "../../contract/ids.ts";
import { snapshotDirectory } from "../../snapshots/names.ts";
import { isReplacedHistory } from "../../snapshots/restore.ts";
import { snapshotPaths } from "../../snapshots/verify.ts";
import { type Call, type Core, progressTo } from "../core.ts";
import { resolveSession } from "../sessions/resolve.ts";
import type { Session } from "../sessions/sessions.ts";
import { refuseDuringTurn } from "../sessions/status.ts";

type Stays = Forgetting["stays"];

/** The session and every worker below it. A worker cannot outlive the orchestrator that it answers to. */
function familyOf(core: Core, session: Session): Session[] {
  const workers = core.agents.workers.of(session.id);
  return [session, ...workers.flatMap((worker) => familyOf(core, core.sessions.get(worker.session)))];
}

function refuseWhileWorking(core: Core, family: Session[]): void {
  const unsettled = new Set(core.agents.workers.unsettled().map((worker) => worker.session));
  for (const session of family) {
    refuseDuringTurn(core, session);
    if (!unsettled.has(session.id)) continue;
    const hint = `Run \`bridge adopt ${session.id}\` or \`bridge cancel ${session.id}\` first.`;
    throw new BridgeError("busy", `The work of worker ${session.slug} is not settled.`, hint);
  }
}

async function whatStaysOf(core: Core, { id, worktree }: Session): Promise<Stays> {
  const stays: Stays = [];
  const checkout = worktree && (await core.workspace.describe(worktree));
  if (checkout?.state === "present") stays.push({ kind: "checkout", detail: checkout.path });
  if (checkout?.branch) stays.push({ kind: "branch", detail: checkout.branch });
  const transcripts = core.store.all<{ detail: string }>(
    `SELECT provider || '''s own record of its session ' || id AS detail FROM provider_sessions
     WHERE session = @id AND provider != 'shell'
     UNION ALL SELECT 'the file that it was imported from' FROM imports WHERE session = @id`,
    { id },
  );
  return [...stays, ...transcripts.map(({ detail }) => ({ kind: "transcript" as const, detail }))];
}

async function plan(core: Core, session: Session): Promise<Forgetting> {
  const family = familyOf(core, session);
  refuseWhileWorking(core, family);
  const stays = (await Promise.all(family.map((each) => whatStaysOf(core, each)))).flat();
  const directory = snapshotDirectory(core.home);
  if (snapshotPaths(directory, core.clock.now()).length > 0) stays.push({ kind: "snapshots", detail: directory });
  for (const name of readdirSync(core.home).filter(isReplacedHistory)) {
    stays.push({ kind: "copy", detail: join(core.home, name) });
  }
  const { parent } = core.agents.get(session.id);
  if (parent) stays.push({ kind: "copy", detail: `its brief and result, in session ${parent}` });
  return {
    session: session.id,
    title: session.title,
    entries: family.reduce((sum, { id }) => sum + core.conversations.size(id), 0),
    workers: family.slice(1).map(({ id }) => id),
    stays,
  };
}

export async function planForget(core: Core, input: { session: string }, call: Call): Promise<Forgetting> {
  return plan(core, await resolveSession(core, input.session, call));
}

/** After this commits nothing can reach the session, and its conversation is bound to be erased. */
function unlist(core: Core, id: SessionId): void {
  const { store } = core;
  store.run("INSERT OR IGNORE INTO forgotten SELECT @id UNION SELECT id FROM provider_sessions WHERE session = @id", {
    id,
  });
  store.run("DELETE FROM imports WHERE session = ?", id);
  core.sessions.forget(id);
  core.agents.forget(id);
  core.erasure.doom(id);
  store.outbox.forget(id);
  store.outbox.announce({ type: "session.forgotten", session: id });
}

/** Erases what a forget or a failed import left. Call between exports. Answers whether all of it is gone. */
export function finishErasing(core: Core): Promise<boolean> {
  for (const id of core.erasure.doomed()) core.agents.forget(id);
  return core.erasure.erase();
}

export async function forget(core: Core, input: { session: string }, call: Call): Promise<Forgetting> {
  const { id } = await resolveSession(core, input.session, call);
  return core.snapshots.betweenExports(async () => {
    const session = await resolveSession(core, id, call);
    const forgetting = await plan(core, session);
    const family = familyOf(core, session);
    refuseWhileWorking(core, family);
    core.store.transaction(() => {
      for (const each of family) unlist(core, each.id);
    });
    for (const each of family) {
      core.environments.release(each.id);
      await Promise.all([core.providers.close(each.id), core.telemetry.forget(each.id)]);
    }
    progressTo(core, call)("Erasing its text from bridge.db");
    if (await finishErasing(core)) return forgetting;
    throw new BridgeError(
      "failed",
      "The session is gone, but another program is reading bridge.db, so its text may still be in the file.",
      "Close that program and restart the daemon, which finishes the job.",
    );
  });
}
