import { existsSync, readdirSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import type { Approval, Request } from "../../contract/agents.ts";
import type { EntryBody } from "../../contract/entries.ts";
import { BridgeError } from "../../contract/errors.ts";
import type { ApprovalId, SessionId } from "../../contract/ids.ts";
import type { Reply } from "../../providers/provider.ts";
import { newId } from "../../store/ids.ts";
import { realPathWithin } from "../../system/real-path.ts";
import { quoteWords, suggestPrefixes } from "../../trees/agent/commands.ts";
import { guardedNames, judge, type Verdict } from "../../trees/agent/permissions.ts";
import type { Core } from "../core.ts";
import { append } from "../history/append.ts";
import type { ActiveTurn } from "./active-turn.ts";

type AskOptions = {
  cwd?: string;
  signal?: AbortSignal;
  /** Neither permissions nor rules may answer it. */
  personOnly?: boolean;
};

/** Settings are often links into a shared folder, or hold such links, and a write to that folder changes them. */
function guardedPlacesIn(root: string, subfolder: string): string[] {
  const guarded = [root, join(root, subfolder)].flatMap((dir) => [...guardedNames].map((name) => join(dir, name)));
  const folders = guarded.filter((path) => existsSync(`${path}/.`));
  const children = folders.flatMap((folder) => readdirSync(folder).map((name) => join(folder, name)));
  return [...guarded, ...children].flatMap((path) => realPathWithin(root, path) ?? []);
}

function verdictOn(core: Core, active: ActiveTurn, request: Request, { cwd, personOnly }: AskOptions): Verdict {
  const { worktree, repository, subfolder } = core.sessions.get(active.session);
  const root = worktree && core.workspace.get(worktree).path;
  // Not normalized: after a link, ".." leads somewhere else than it seems to.
  const inside = (path: string) =>
    root ? realPathWithin(root, isAbsolute(path) ? path : `${resolve(root, subfolder)}/${path}`) : null;
  return judge({
    request,
    permissions: personOnly ? "ask" : core.agents.effectivePermissions(active.session),
    unattended: core.conversations.turns.get(active.turn)?.unattended ?? false,
    planning: core.agents.get(active.session).plan,
    writes: request.writes?.map(inside) ?? [],
    guardedPlaces: root && request.writes ? guardedPlacesIn(root, subfolder) : [],
    prefixes:
      request.command && repository && inside(cwd ?? ".") !== null ? core.agents.rules.prefixes(repository) : [],
  });
}

export function resolution(approval: ApprovalId, reply: Reply, by: string, reason?: string): EntryBody {
  const text = reply.decision === "answered" ? reply.answers.join("\n") : reason;
  return { kind: "approval.resolved", text, data: { approval, decision: reply.decision, by } };
}

/** Whoever follows a task would otherwise see it stand still, with no sign that a worker waits for them. */
function tellOrchestrator(core: Core, session: SessionId): void {
  const { root } = core.agents.get(session);
  if (root === session) return;
  const text = `Worker ${session} is waiting for you. See \`bridge approvals\`.`;
  core.store.outbox.announce({ type: "notice", session: root, text });
}

/** Gets a request decided. The decision is committed before it is returned, and no answer is never a yes. */
export async function ask(core: Core, active: ActiveTurn, request: Request, options: AskOptions = {}): Promise<Reply> {
  const { session, turn } = active;
  const id = newId<ApprovalId>();
  const signal = AbortSignal.any([active.signal, ...(options.signal ? [options.signal] : [])]);
  const startedAt = core.clock.now();
  const judgeNow = () => verdictOn(core, active, request, options);
  const expire = () => decide(core, active, id, { decision: "expired" }, "bridge").catch((fault) => active.fail(fault));
  try {
    const reply = await new Promise<Reply>((resolveReply, reject) => {
      const open = async () => {
        if (signal.aborted) return resolveReply({ decision: "expired" });
        await active.flush();
        const verdict = judgeNow();
        const { kind, title, detail } = request;
        await append(
          core,
          active,
          { kind: "approval.requested", text: title, data: { approval: id, kind, detail } },
          () => {
            if (verdict !== "ask") return;
            const suggestedRules = request.command ? suggestPrefixes(request.command)?.map(quoteWords) : undefined;
            core.agents.approvals.open(id, session, turn, { ...request, suggestedRules });
            core.conversations.turns.update(turn, { state: "waiting" });
            tellOrchestrator(core, session);
          },
        );
        if (verdict !== "ask") {
          await append(core, active, resolution(id, verdict, verdict.by));
          return resolveReply({ decision: verdict.decision });
        }
        active.waiters.set(id, { judge: judgeNow, resolve: resolveReply });
        if (signal.aborted) void expire();
        signal.addEventListener("abort", expire);
      };
      active.step(open).catch(reject);
    });
    const ok = reply.decision === "allowed" || reply.decision === "answered";
    core.telemetry.record({ kind: "approval", session, turn, startedAt, endedAt: core.clock.now(), ok });
    return reply;
  } catch (fault) {
    active.fail(fault);
    return { decision: "expired" };
  } finally {
    signal.removeEventListener("abort", expire);
  }
}

export type Deciding = { reason?: string; alongside?: () => void };

/** Commits a decision and only then lets the asker hear it. False if it had been decided already. */
export function decide(core: Core, active: ActiveTurn, id: ApprovalId, reply: Reply, by: string, how: Deciding = {}) {
  return active.step(async () => {
    const waiter = active.waiters.get(id);
    if (!waiter) return false;
    try {
      await active.flush();
      await append(core, active, resolution(id, reply, by, how.reason), () => {
        core.agents.approvals.decide({ id, session: active.session }, reply.decision);
        if (active.waiters.size === 1) core.conversations.turns.update(active.turn, { state: "running" });
        how.alongside?.();
      });
    } catch (fault) {
      // An expiry allows nothing, so the asker may hear it even though it is not on record yet.
      if (reply.decision === "expired") waiter.resolve(reply);
      throw fault;
    }
    active.waiters.delete(id);
    waiter.resolve(reply);
    return true;
  });
}

/** Lets through whatever is waiting that a new rule or permission level now allows. */
export async function reconsider(core: Core): Promise<void> {
  for (const active of core.active.values()) {
    for (const [id, waiter] of active.waiters) {
      const verdict = waiter.judge();
      if (verdict !== "ask") await decide(core, active, id, { decision: verdict.decision }, verdict.by);
    }
  }
}

export function alreadyDecided({ id, state }: Approval): BridgeError {
  const outcome = state === "pending" ? "decided" : state;
  return new BridgeError("refused", `Approval ${id} is already ${outcome}.`, "See `bridge approvals`.");
}
