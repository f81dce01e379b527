import { setImmediate } from "node:timers/promises";
import type { Hit, SearchInput } from "../../contract/history.ts";
import type { SessionId } from "../../contract/ids.ts";
import type { Found } from "../../trees/conversation/search-index.ts";
import { snippetOf } from "../../trees/conversation/search-snippet.ts";
import { matchExpression, searchableText } from "../../trees/conversation/search-words.ts";
import type { Call, Core } from "../core.ts";
import { resolveSession } from "../sessions/resolve.ts";
import type { Session } from "../sessions/sessions.ts";
import { callerFolder } from "../turns/send.ts";

const dayMs = 24 * 60 * 60 * 1000;

async function inRepository(core: Core, repo: string, call: Call): Promise<(session: Session) => boolean> {
  const named = callerFolder(call, repo);
  const repository = await core.workspace.repositoryAt(named, await core.environments.of(call));
  // By folder too, since the repository of an imported session may be long gone.
  return (session) => (repository && session.repository === repository) || `${session.folder}/`.startsWith(`${named}/`);
}

async function sessionFilter(core: Core, input: SearchInput, call: Call) {
  const only = input.session ? (await resolveSession(core, input.session, call)).id : undefined;
  const isInRepository = input.repo ? await inRepository(core, input.repo, call) : () => true;
  const provider = input.provider?.toLowerCase();
  const decide = (id: SessionId) => {
    // An import under way has entries, but no session yet.
    const session = core.sessions.find(id);
    if (!session || (only && id !== only) || !isInRepository(session)) return false;
    return !provider || core.agents.get(id).provider.toLowerCase() === provider;
  };
  const verdicts = new Map<SessionId, boolean>();
  const accepts = (id: SessionId) => verdicts.get(id) ?? (verdicts.set(id, decide(id)).get(id) as boolean);
  return { only, accepts };
}

function toHit(core: Core, session: Session, { entry }: Found, typed: string): Hit {
  const { id, slug, title } = session;
  return {
    ...{ session: id, slug, title, provider: core.agents.get(id).provider },
    ...{ entry: entry.id, kind: entry.kind, createdAt: entry.createdAt },
    active: core.conversations.branches.contains(id, core.conversations.head(id), entry.id),
    ...snippetOf(searchableText(entry), typed),
  };
}

export async function search(
  core: Core,
  input: SearchInput,
  call: Call,
): Promise<{ hits: Hit[]; next: number | null }> {
  const sessions = await sessionFilter(core, input, call);
  const since = input.since ? Date.parse(input.since) : Number.NEGATIVE_INFINITY;
  const wholeDay = input.until?.includes("T") ? 0 : dayMs - 1;
  const until = input.until ? Date.parse(input.until) + wholeDay : Number.POSITIVE_INFINITY;
  const hits: Hit[] = [];
  const expression = matchExpression(input.text);
  if (!expression) return { hits, next: null };

  await core.search.catchUp();
  let lastKey = 0;
  for await (const found of core.search.find(expression, {
    session: sessions.only,
    before: input.before,
    accepts: ({ session, createdAt }) => createdAt >= since && createdAt <= until && sessions.accepts(session),
  })) {
    if (hits.length === input.limit) return { hits, next: lastKey };
    const session = core.sessions.find(found.session);
    if (session) hits.push(toHit(core, session, found, input.text));
    lastKey = found.key;
    await setImmediate();
  }
  return { hits, next: null };
}
