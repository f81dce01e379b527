import type { Environment } from "../../contract/caller.ts";
import { BridgeError } from "../../contract/errors.ts";
import type { SessionId } from "../../contract/ids.ts";
import { headline } from "../../contract/text.ts";
import type { Assignment, Delegation } from "../../contract/workers.ts";
import { shellProvider } from "../../providers/catalog.ts";
import { newId } from "../../store/ids.ts";
import { lowerPermissions } from "../../trees/agent/permissions.ts";
import { decide } from "../../trees/agent/policy.ts";
import { normalizeScope } from "../../trees/agent/scopes.ts";
import type { WorkerRecord } from "../../trees/agent/workers.ts";
import { type Call, type Core, progressTo } from "../core.ts";
import { withSighting } from "../history/append.ts";
import { tellOfDivergence } from "../history/divergence.ts";
import { createSession } from "../sessions/create.ts";
import { resolveSession } from "../sessions/resolve.ts";
import { place } from "../turns/place.ts";
import { checkPrompt, checkProvider } from "../turns/send.ts";
import { policyOf } from "./policy.ts";
import { changeWorkers, isAtWork } from "./queue.ts";

export type Delegator = { session: SessionId; origin: "person" | "agent"; env: Environment };

type Wanted = Assignment & { provider: string; scope: string[] };

function briefOf({ prompt, provider, scope }: Wanted): string {
  if (provider === shellProvider) return prompt;
  const limit =
    scope.length > 0
      ? `Change only these paths, or none of your work can be used: ${scope.join(", ")}.`
      : "You are read-only: nothing that you change will be used.";
  const setting = "You are a worker, in your own copy of the repository, doing one job for another agent.";
  return `${setting} ${limit} Your last message is your report to it.\n\n${prompt}`;
}

/** Gathers the facts and asks policy. `existing` is the worker that a follow-up is for. */
export function consultPolicy(core: Core, { session, origin }: Delegator, wanted: Wanted, existing?: WorkerRecord) {
  const { workers, usage } = core.agents;
  const { root, depth, plan } = core.agents.get(session);
  const { worktree: task } = core.sessions.get(session);
  if (!task) throw new Error(`session ${session} has no worktree`);
  const policy = policyOf(core, session);
  const own = core.agents.effectivePermissions(session);
  const permissions = wanted.permissions ?? lowerPermissions(own, policy.max_permissions);
  const { provider, model = null, scope } = wanted;
  const readOnly = workers.find(session)?.scope.length === 0 || (plan && origin === "agent");
  const verdict = decide({
    policy,
    wanted: { provider, model, permissions, hasModels: provider !== shellProvider, writes: scope.length > 0 },
    orchestrator: { depth, permissions: own, readOnly },
    delegations: workers.delegations(root),
    spent: usage.spent(root),
    blocker: workers.blockerFor(existing ?? { root, task, scope }, policy.max_workers),
  });
  return { verdict, claim: { root, task, scope }, agent: { provider, model, permissions, parent: session } };
}

/** The decision, the entry, the worker and its first turn commit together, so no limit can be slipped past. */
async function assign(core: Core, by: Delegator, wanted: Wanted, existing?: SessionId): Promise<Delegation> {
  const { session, origin, env } = by;
  const { workers } = core.agents;
  const { turns } = core.conversations;
  const active = core.active.get(session);
  const commit = () =>
    withSighting(core, { session, env, turn: active?.turn ?? null }, (sighting): Delegation => {
      const earlier = existing && workers.find(existing);
      if (earlier && isAtWork(earlier)) {
        throw new BridgeError("busy", `Worker ${existing} is still ${earlier.state}.`, "Wait for its result first.");
      }
      const { verdict, claim, agent } = consultPolicy(core, by, wanted, earlier);
      if (verdict.decision === "refuse") {
        workers.noteRefusal(session, verdict.reason);
        return { worker: null, ...verdict };
      }
      const id = existing ?? newId<SessionId>();
      const { repository, folder } = core.sessions.get(session);
      if (existing) core.agents.update(id, { life: "active" });
      else createSession(core, { id, title: wanted.title ?? headline(wanted.prompt), repository, folder }, agent);
      const data = { worker: id, provider: wanted.provider, scope: wanted.scope };
      const body = { kind: "worker.requested", text: wanted.prompt, data } as const;
      const request = core.conversations.append(session, {
        body,
        sighting,
        turn: core.active.get(session)?.turn ?? null,
      });
      const unattended = origin === "agent" && turns.latest(session)?.unattended;
      const turn = turns.enqueue(id, { origin, prompt: existing ? wanted.prompt : briefOf(wanted), unattended });
      core.environments.hold(turn.id, env);
      workers.countDelegation(claim.root);
      const fields = {
        session: id,
        orchestrator: session,
        lease: earlier?.lease ?? false,
        request,
        reason: verdict.reason,
      };
      changeWorkers(core, () => workers.enqueue({ ...claim, ...fields }));
      return { worker: id, ...verdict };
    });
  if (active) return active.step(() => active.flush().then(commit));
  await tellOfDivergence(core, session, env);
  return commit();
}

export async function delegate(core: Core, by: Delegator, assignment: Assignment): Promise<Delegation> {
  checkPrompt(assignment.prompt);
  const scope = normalizeScope(assignment.scope ?? []);
  const own = core.agents.get(by.session).provider;
  const provider = assignment.provider ?? (own === shellProvider ? undefined : own);
  if (!provider) throw new BridgeError("usage", "No provider was named for the worker.", "Pass --provider.");
  await checkProvider(core, provider, assignment, by);
  if (!core.sessions.get(by.session).repository) {
    throw new BridgeError(
      "not_a_repository",
      "Workers need a git repository, and this session has none.",
      "Do the work here.",
    );
  }
  return assign(core, by, { ...assignment, provider, scope });
}

export function followUp(core: Core, by: Delegator, { session, scope }: WorkerRecord, prompt: string) {
  checkPrompt(prompt);
  const { provider, model } = core.agents.get(session);
  return assign(core, by, { prompt, provider, model: model ?? undefined, scope }, session);
}

export async function delegateForPerson(core: Core, input: Assignment & { session: string }, call: Call) {
  const { id: session } = await resolveSession(core, input.session, call);
  const env = await core.environments.of(call, session);
  await place(core, session, { env, onProgress: progressTo(core, call) });
  return delegate(core, { session, origin: "person", env }, input);
}
