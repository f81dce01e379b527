import { type Entry, type EntryBody, payloadVersion } from "../../contract/entries.ts";
import type { EntryId, SessionId, TurnId } from "../../contract/ids.ts";
import { type Sighting, stampVersion } from "../../contract/stamps.ts";
import { newId, onlyMatch, prefixRange } from "../../store/ids.ts";
import type { Store } from "../../store/store.ts";
import { Attachments } from "./attachments.ts";
import { Branches } from "./branches.ts";
import { Drafts } from "./drafts.ts";
import { type EntryRow, entryColumns, toEntry } from "./entry-rows.ts";
import { Turns } from "./turns.ts";

export type NewEntry = { body: EntryBody; sighting: Sighting; turn: TurnId | null; createdAt?: number; id?: EntryId };

/** The conversation tree: immutable entries, and for each session a head that names the active leaf. */
export class Conversations {
  readonly branches: Branches;
  readonly turns: Turns;
  readonly drafts: Drafts;
  readonly attachments: Attachments;

  constructor(private readonly store: Store) {
    this.branches = new Branches(store);
    this.turns = new Turns(store);
    this.drafts = new Drafts(store);
    this.attachments = new Attachments(store);
  }

  create(session: SessionId): void {
    this.store.run("INSERT INTO conversations (session) VALUES (?)", session);
  }

  head(session: SessionId): EntryId | null {
    const sql = "SELECT head FROM conversations WHERE session = ?";
    return this.store.get<{ head: EntryId | null }>(sql, session)?.head ?? null;
  }

  /** Adds an entry at the head, and moves the head to it. */
  append(session: SessionId, entry: NewEntry): EntryId {
    return this.store.transaction(() => {
      const id = this.appendUnder(session, this.head(session), entry);
      this.store.run("UPDATE conversations SET head = ? WHERE session = ?", id, session);
      return id;
    });
  }

  /** Adds an entry anywhere. The head stays put. Call inside a transaction. */
  appendUnder(session: SessionId, parent: EntryId | null, entry: NewEntry): EntryId {
    const entryId = this.insert(session, parent, entry);
    this.store.outbox.announce({ type: "entry.appended", session, entryId });
    return entryId;
  }

  /** Like `appendUnder`, but unannounced: for history that arrives in bulk. Call inside a transaction. */
  insert(session: SessionId, parent: EntryId | null, entry: NewEntry): EntryId {
    const { body, sighting, turn, createdAt, id = newId<EntryId>() } = entry;
    const counter = "UPDATE conversations SET last_seq = last_seq + 1 WHERE session = ? RETURNING last_seq AS seq";
    const seq = this.store.get<{ seq: number }>(counter, session)?.seq;
    if (seq === undefined) throw new Error(`session ${session} has no conversation`);
    const { stamp } = sighting;
    this.store.run(
      `INSERT INTO entries (session, payload_version, ${entryColumns}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
      ...[session, payloadVersion, id, parent, seq, turn, body.kind, createdAt ?? this.store.clock.now()],
      ...(stamp ? [stampVersion, stamp.head, stamp.dirty, null] : [null, null, null, sighting.reason]),
      ...[JSON.stringify(body.data), body.text ?? null],
    );
    this.branches.noteInserted(session, seq, parent);
    return id;
  }

  /** Forks. Nothing is deleted: the next append starts a branch. */
  moveHead(session: SessionId, leaf: EntryId | null): void {
    this.store.transaction(() => {
      this.store.run("UPDATE conversations SET head = ? WHERE session = ?", leaf, session);
      this.store.outbox.announce({ type: "head.moved", session, leaf });
    });
  }

  get(id: EntryId): Entry | undefined {
    const row = this.store.get<EntryRow>(`SELECT ${entryColumns} FROM entries WHERE id = ?`, id);
    return row && toEntry(row);
  }

  /** Sequence numbers run from 1 to `size`, over every branch. */
  at(session: SessionId, seq: number): Entry | undefined {
    const row = this.store.get<EntryRow>(
      `SELECT ${entryColumns} FROM entries WHERE session = ? AND seq = ?`,
      session,
      seq,
    );
    return row && toEntry(row);
  }

  size(session: SessionId): number {
    const sql = "SELECT last_seq AS seq FROM conversations WHERE session = ?";
    return this.store.get<{ seq: number }>(sql, session)?.seq ?? 0;
  }

  sessionOf(id: EntryId): SessionId | undefined {
    return this.store.get<{ session: SessionId }>("SELECT session FROM entries WHERE id = ?", id)?.session;
  }

  leaf(session: SessionId): Entry | undefined {
    const head = this.head(session);
    return head ? this.get(head) : undefined;
  }

  /** The session's one entry whose id starts with `reference`. */
  resolve(session: SessionId, reference: string): Entry {
    const sql = `SELECT ${entryColumns} FROM entries WHERE id >= ? AND id < ? AND +session = ? LIMIT 3`;
    const rows = this.store.all<EntryRow>(sql, ...prefixRange(reference), session);
    return toEntry(onlyMatch(rows, { noun: "entry", reference, listCommand: `bridge log ${session} --all` }));
  }
}
