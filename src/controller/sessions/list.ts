import type { SessionId } from "../../contract/ids.ts";
import type { SessionSummary } from "../../contract/sessions.ts";
import { headline } from "../../contract/text.ts";
import type { TurnState } from "../../contract/turns.ts";
import type { Agent } from "../../trees/agent/agents.ts";
import type { Core } from "../core.ts";
import { type SessionRow, sessionColumns, toSession } from "./sessions.ts";
import { stateOf } from "./status.ts";

type Row = SessionRow &
  Pick<Agent, "provider" | "parent" | "life"> & {
    turn: TurnState | null;
    failure: string | null;
    runnable: number;
    worker: string | null;
    reason: string | null;
    lease: number | null;
  };

const groupOrder: SessionSummary["group"][] = ["needs_you", "review", "running", "idle"];

// One query across the trees, so that a list of thousands costs no more than its rows.
const select = `SELECT ${sessionColumns}, a.provider, a.parent, a.life, t.state AS turn,
    CASE t.state WHEN 'failed' THEN t.details ->> '$.failure.message' END AS failure,
    EXISTS (SELECT 1 FROM turns q INDEXED BY turns_open WHERE q.session = s.id
      AND q.state IN ('queued', 'running', 'waiting') AND q.state = 'queued' AND NOT q.held) AS runnable,
    w.state AS worker, w.reason, w.lease
  FROM sessions s JOIN agents a ON a.session = s.id JOIN conversations c ON c.session = s.id
  LEFT JOIN turns t ON t.id = c.last_turn LEFT JOIN workers w ON w.session = s.id`;

function summarize(core: Core, row: Row): SessionSummary {
  const { id, slug, title, siblingOf, worktree, folder, changes, archived, createdAt, activeAt } = toSession(row);
  const state = stateOf(row.life, row.turn ?? undefined, row.runnable === 1);
  const [approval] = state === "waiting" ? core.agents.approvals.pending(id) : [];
  const failure = state === "idle" && !row.worker ? row.failure : null;
  const isQueuedWorker = row.worker === "queued";
  const hasWork = row.worker ? row.lease === 1 : (changes?.files ?? 0) > 0;
  const atRest = hasWork && state === "idle" ? "review" : "idle";
  const action = approval?.title ?? failure ?? (isQueuedWorker ? row.reason : core.active.get(id)?.action);
  return {
    ...{ id, slug, title, state, siblingOf, worktree, folder, changes, archived },
    group: approval || failure ? "needs_you" : state === "running" || isQueuedWorker ? "running" : atRest,
    provider: row.provider,
    parent: row.parent,
    action: action ? headline(action, 120) : null,
    since: approval?.createdAt ?? new Date(activeAt).toISOString(),
    createdAt: new Date(createdAt).toISOString(),
  };
}

/** Without `all`, archived sessions and settled workers are left out, unless they are in a turn. */
export function listSessions(core: Core, { all }: { all?: boolean }): { sessions: SessionSummary[] } {
  const shown = `s.archived = 0 AND (w.state IS NULL OR w.state IN ('queued', 'running') OR w.lease
    OR t.state IN ('running', 'waiting'))`;
  const rows = core.store.all<Row>(`${select} ${all ? "" : `WHERE ${shown}`} ORDER BY s.active_at DESC`);
  const sessions = rows.map((row) => summarize(core, row));
  return { sessions: sessions.sort((a, b) => groupOrder.indexOf(a.group) - groupOrder.indexOf(b.group)) };
}

export function summaryOf(core: Core, id: SessionId): SessionSummary {
  const row = core.store.get<Row>(`${select} WHERE s.id = ?`, id);
  if (!row) throw new Error(`session ${id} is gone`);
  return summarize(core, row);
}
