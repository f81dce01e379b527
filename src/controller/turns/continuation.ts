import type { Entry } from "../../contract/entries.ts";
import type { EntryId, SessionId } from "../../contract/ids.ts";
import type { Continuation } from "../../contract/turns.ts";
import type { Start } from "../../providers/pool.ts";
import type { ProviderSession } from "../../providers/provider.ts";
import type { Core } from "../core.ts";
import type { ActiveTurn } from "./active-turn.ts";

export type Connection = {
  provider: ProviderSession;
  continued: Continuation;
  /** The last entry before this turn. */
  before: EntryId | null;
  /** What workers added since the previous turn, oldest first. */
  news: Entry[];
};

/** Walks back over this turn and the workers' entries before it, to the entry that a provider must have seen last. */
function lookBack(core: Core, { session, turn }: ActiveTurn) {
  const news: Entry[] = [];
  let before: EntryId | null = null;
  for (const entry of core.conversations.branches.walk(session, core.conversations.head(session))) {
    if (entry.turn === turn) continue;
    before ??= entry.id;
    if (entry.kind !== "worker.result" && entry.kind !== "worker.requested") return { before, news, anchor: entry.id };
    news.unshift(entry);
  }
  return { before, news, anchor: null };
}

/** Records what a provider session has seen. With null it can never be continued. */
export function noteSeen(
  core: Core,
  session: SessionId,
  name: string,
  provider: ProviderSession,
  seen: EntryId | null,
) {
  core.store.run(
    "INSERT OR REPLACE INTO provider_sessions (id, session, provider, last_seen, cost_usd) VALUES (?, ?, ?, ?, ?)",
    ...[provider.id, session, name, seen, provider.costUsd],
  );
}

/** A provider cannot be rolled back, so one is reused only if its record ends exactly where the active branch does. */
export async function connect(core: Core, active: ActiveTurn, start: Omit<Start, "resume">): Promise<Connection> {
  const { session, turn } = active;
  const { name } = start.launch;
  const { before, news, anchor } = lookBack(core, active);
  const resume = core.store.get<{ id: string; costUsd: number }>(
    "SELECT id, cost_usd AS costUsd FROM provider_sessions WHERE session = ? AND provider = ? AND last_seen = ?",
    ...[session, name, anchor],
  );
  const connected = (provider: ProviderSession, continued: Continuation) => {
    core.store.transaction(() => {
      noteSeen(core, session, name, provider, null);
      core.conversations.turns.update(turn, { continued });
    });
    return { provider, continued, before, news };
  };
  const live = resume && core.providers.live(session, { ...start, resume });
  if (live) return connected(live, "live");

  const span = { kind: "provider_start", session, turn, provider: name, startedAt: core.clock.now() } as const;
  let ok = false;
  active.action = `Starting ${name}`;
  try {
    const resumed =
      resume &&
      (await core.providers.start(session, { ...start, resume }).catch((err) => {
        start.signal.throwIfAborted();
        core.log.info({ session, problem: String(err) }, "bridge: resume failed, so the turn is projected");
      }));
    const provider = resumed ?? (await core.providers.start(session, start));
    ok = true;
    return connected(provider, resumed ? "resumed" : before ? "projected" : "fresh");
  } finally {
    active.action = undefined;
    core.telemetry.record({ ...span, endedAt: core.clock.now(), ok });
  }
}
