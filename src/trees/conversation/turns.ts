import type { Attachment, Failure, Usage } from "../../contract/entries.ts";
import type { EntryId, SessionId, TurnId } from "../../contract/ids.ts";
import type { Divergence } from "../../contract/stamps.ts";
import type { Continuation, TurnState } from "../../contract/turns.ts";
import { newId } from "../../store/ids.ts";
import type { Store } from "../../store/store.ts";

export type TurnRequest = {
  /** Who asked: a person, an orchestrator, or workers' results with no message at all. */
  origin: "person" | "agent" | "wake";
  /** Null for a wake, and once it has become an entry. */
  prompt: string | null;
  /** A turn that writes a summary instead of answering a message. */
  compact?: boolean;
  /** These three stay unset where the session's own, as they are when the turn starts, should apply. */
  provider?: string;
  model?: string;
  plan?: boolean;
  attachments?: Attachment[];
  unattended?: boolean;
  timeoutSeconds?: number;
  /** Goes ahead of the queue. */
  urgent?: boolean;
};

export type TurnRecord = TurnRequest & {
  id: TurnId;
  session: SessionId;
  state: TurnState;
  held: boolean;
  /** The outbox cursor just before it was queued, or once it has started, just before that. */
  cursor: number;
  leaf?: EntryId;
  continued?: Continuation;
  divergence?: Divergence;
  failure?: Failure;
  usage?: Usage;
  /** For a worker: how the repository's check went on its work. */
  check?: "passed" | "failed";
};

type Row = Pick<TurnRecord, "id" | "session" | "state" | "prompt"> & { held: number; details: string };

const select = "SELECT id, session, state, held, prompt, details FROM turns";
const isOpen = "state IN ('queued', 'running', 'waiting')";

function toRecord({ details, held, ...columns }: Row): TurnRecord {
  return { ...JSON.parse(details), ...columns, held: held === 1 };
}

/** Turns, and the queue of messages that wait to become one. */
export class Turns {
  constructor(private readonly store: Store) {}

  enqueue(session: SessionId, request: TurnRequest): TurnRecord {
    const cursor = this.store.outbox.newest();
    return this.#write({ ...request, id: newId<TurnId>(), session, state: "queued", held: false, cursor }, true);
  }

  update(id: TurnId, changes: Partial<TurnRecord>): TurnRecord {
    const turn = this.get(id);
    if (!turn) throw new Error(`turn ${id} is gone`);
    const updated = { ...turn, ...changes };
    return this.#write(updated, updated.state !== turn.state || updated.held !== turn.held);
  }

  start(id: TurnId, changes: Partial<TurnRecord>): TurnRecord {
    const turn = this.update(id, { ...changes, state: "running", prompt: null, cursor: this.store.outbox.newest() });
    this.store.run("UPDATE conversations SET last_turn = ? WHERE session = ?", id, turn.session);
    return turn;
  }

  drop({ id, session }: TurnRecord): void {
    this.store.transaction(() => {
      this.store.run("DELETE FROM turns WHERE id = ?", id);
      this.store.outbox.announce({ type: "turn.changed", session, turn: id, state: "dropped" });
    });
  }

  get(id: TurnId): TurnRecord | undefined {
    const row = this.store.get<Row>(`${select} WHERE id = ?`, id);
    return row && toRecord(row);
  }

  /** The turn that started most recently, running or not. */
  latest(session: SessionId): TurnRecord | undefined {
    const sql = `${select} WHERE id = (SELECT last_turn FROM conversations WHERE session = ?)`;
    const row = this.store.get<Row>(sql, session);
    return row && toRecord(row);
  }

  /** In the order they will run. */
  queued(session: SessionId): TurnRecord[] {
    const sql = `${select} INDEXED BY turns_open WHERE session = ? AND ${isOpen} AND state = 'queued' ORDER BY key`;
    const turns = this.store.all<Row>(sql, session).map(toRecord);
    return turns.sort((a, b) => Number(b.urgent ?? false) - Number(a.urgent ?? false));
  }

  next(session: SessionId): TurnRecord | undefined {
    return this.queued(session).find((turn) => !turn.held);
  }

  /** Every session's queued and running turns. */
  open(): TurnRecord[] {
    return this.store.all<Row>(`${select} INDEXED BY turns_open WHERE ${isOpen}`).map(toRecord);
  }

  /** Pauses the messages that are queued now. A wake has no message to keep. */
  hold(session: SessionId): void {
    for (const turn of this.queued(session)) {
      if (turn.origin === "wake") this.drop(turn);
      else this.update(turn.id, { held: true });
    }
  }

  #write(turn: TurnRecord, announce: boolean): TurnRecord {
    const { id, session, state, held, prompt, ...details } = turn;
    this.store.transaction(() => {
      this.store.run(
        `INSERT INTO turns (id, session, state, held, prompt, details) VALUES (?, ?, ?, ?, ?, ?)
         ON CONFLICT (id) DO UPDATE SET state = excluded.state, held = excluded.held, prompt = excluded.prompt,
           details = excluded.details`,
        ...[id, session, state, Number(held), prompt, JSON.stringify(details)],
      );
      if (!announce) return;
      this.store.outbox.announce({ type: "turn.changed", session, turn: id, state: held ? "held" : state });
    });
    return turn;
  }
}
