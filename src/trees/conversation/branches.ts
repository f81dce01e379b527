import type { Entry } from "../../contract/entries.ts";
import type { EntryId, SessionId } from "../../contract/ids.ts";
import type { Branch } from "../../contract/sessions.ts";
import { headline } from "../../contract/text.ts";
import type { Store } from "../../store/store.ts";
import { type EntryRow, entryColumns, toEntry } from "./entry-rows.ts";

/** Entries with consecutive sequence numbers, each the child of the one before. */
type Stretch = { from: number; to: number };
type Start = { seq: number; parentSeq: number | null };

const pageRows = 128;
const startsWithParents = `SELECT b.seq, e.seq AS parentSeq FROM branch_starts b LEFT JOIN entries e ON e.id = b.parent
  WHERE b.session = ?`;

/** Reads along branches. A branch is a few stretches, so no read walks more entries than it returns. */
export class Branches {
  constructor(private readonly store: Store) {}

  noteInserted(session: SessionId, seq: number, parent: EntryId | null): void {
    if (parent && this.#seqOf(parent) === seq - 1) return;
    this.store.run("INSERT INTO branch_starts (session, seq, parent) VALUES (?, ?, ?)", session, seq, parent);
  }

  /** The branch that ends at `leaf`, newest first, read lazily. */
  walk(session: SessionId, leaf: EntryId | null): Generator<Entry> {
    return this.#read(session, this.#stretches(session, leaf), "");
  }

  /** Only the user's messages, or only the summaries, of that branch. */
  landmarks(session: SessionId, leaf: EntryId | null, kind: "user.message" | "summary"): Generator<Entry> {
    const filter = `AND kind IN ('user.message', 'summary') AND kind = '${kind}'`;
    return this.#read(session, this.#stretches(session, leaf), filter);
  }

  /** Entries of every branch that were written before `seq`, newest first. */
  writtenBefore(session: SessionId, seq: number): Generator<Entry> {
    return this.#read(session, [{ from: 1, to: seq - 1 }], "");
  }

  contains(session: SessionId, leaf: EntryId | null, entry: EntryId): boolean {
    const seq = this.#seqOf(entry);
    for (const { from, to } of this.#stretches(session, leaf)) {
      if (seq !== undefined && seq >= from) return seq <= to;
    }
    return false;
  }

  /** The entry `steps` after `entry` on the branch that ends at `leaf`, or that leaf if it comes sooner. */
  ahead(session: SessionId, leaf: EntryId | null, entry: EntryId, steps: number): EntryId | null {
    const start = this.#seqOf(entry) ?? 0;
    let left = steps;
    for (const { from, to } of [...this.#stretches(session, leaf)].reverse()) {
      if (to < start) continue;
      const first = Math.max(from, start);
      if (first + left <= to) return this.#at(session, first + left).id;
      left -= to - first + 1;
    }
    return leaf;
  }

  /** The most recently written entry at or below `entry`, which is therefore a leaf. */
  newestBelow(session: SessionId, entry: EntryId): EntryId {
    const top = this.#seqOf(entry) ?? 0;
    const below: Stretch[] = [];
    for (const { from, to, parentSeq } of this.#allStretches(session)) {
      if (from <= top && top <= to) below.push({ from: top, to });
      else if (below.some((known) => within(known, parentSeq))) below.push({ from, to });
    }
    return this.#at(session, below.at(-1)?.to ?? top).id;
  }

  /** The whole tree, cut at every fork and at the head. */
  outline(session: SessionId, head: EntryId | null): Branch[] {
    const stretches = this.#allStretches(session);
    const active = [...this.#stretches(session, head)];
    const cuts = [...new Set([...stretches.map((s) => s.parentSeq ?? 0), active[0]?.to ?? 0])].sort((a, b) => a - b);
    return stretches.flatMap((stretch) => {
      const ends = [...cuts.filter((cut) => cut >= stretch.from && cut < stretch.to), stretch.to];
      return ends.map((to, index) => {
        const from = index === 0 ? stretch.from : (ends[index - 1] ?? 0) + 1;
        const first = this.#at(session, from);
        return {
          first: first.id,
          last: this.#at(session, to).id,
          parent: first.parent,
          entries: to - from + 1,
          label: headline(first.text ?? first.kind),
          active: active.some((part) => within(part, from)),
        };
      });
    });
  }

  *#read(session: SessionId, stretches: Iterable<Stretch>, filter: string): Generator<Entry> {
    const sql = `SELECT ${entryColumns} FROM entries WHERE session = ? AND seq BETWEEN ? AND ? ${filter}
      ORDER BY seq DESC LIMIT ?`;
    // Most callers want one or two entries, which may be a megabyte each.
    let limit = 4;
    for (const { from, to } of stretches) {
      for (let upTo = to; upTo >= from; limit = pageRows) {
        const rows = this.store.all<EntryRow>(sql, session, from, upTo, limit);
        for (const row of rows) yield toEntry(row);
        upTo = rows.length < limit ? -1 : (rows.at(-1)?.seq ?? 0) - 1;
      }
    }
  }

  *#stretches(session: SessionId, leaf: EntryId | null): Generator<Stretch> {
    let to = leaf && this.#seqOf(leaf);
    while (to) {
      const start = this.store.get<Start>(`${startsWithParents} AND b.seq <= ? ORDER BY b.seq DESC`, session, to);
      yield { from: start?.seq ?? 1, to };
      to = start?.parentSeq;
    }
  }

  #allStretches(session: SessionId): (Stretch & Pick<Start, "parentSeq">)[] {
    const starts = this.store.all<Start>(`${startsWithParents} ORDER BY b.seq`, session);
    const sql = "SELECT last_seq AS seq FROM conversations WHERE session = ?";
    const end = (this.store.get<{ seq: number }>(sql, session)?.seq ?? 0) + 1;
    return starts.map(({ seq, parentSeq }, i) => ({ from: seq, to: (starts[i + 1]?.seq ?? end) - 1, parentSeq }));
  }

  #seqOf(id: EntryId): number | undefined {
    return this.store.get<{ seq: number }>("SELECT seq FROM entries WHERE id = ?", id)?.seq;
  }

  #at(session: SessionId, seq: number) {
    const sql = "SELECT id, parent, kind, substr(text, 1, 400) AS text FROM entries WHERE session = ? AND seq = ?";
    const row = this.store.get<Pick<EntryRow, "id" | "parent" | "kind" | "text">>(sql, session, seq);
    if (!row) throw new Error(`entry ${seq} of session ${session} is missing`);
    return row;
  }
}

function within({ from, to }: Stretch, seq: number | null): boolean {
  return seq !== null && from <= seq && seq <= to;
}
