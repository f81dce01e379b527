import type { EntryBody, Usage } from "../contract/entries.ts";
import type { EntryId, SessionId, TurnId } from "../contract/ids.ts";
import { turnEnded } from "./bodies.ts";
import { derivedId, type Step } from "./format.ts";
import { Scratch } from "./scratch.ts";

export type BuiltEntry = {
  id: EntryId;
  parent: EntryId | null;
  turn: TurnId | null;
  createdAt: number;
  body: EntryBody;
  /** On a `turn.ended`, the model that its usage belongs to. */
  model?: string;
};

/** Steps that belong on one branch in the order they were written, whichever of them each names as its parent. */
type Strand = {
  key: number;
  follows: number | null;
  reply: string | null;
  turn: TurnId | null;
  /** The entry that whatever comes next goes under. */
  tip: EntryId | null;
  /** At `tip` the model has not begun, is at work, has said something or its last word, or there is no turn to end. */
  state: "asked" | "working" | "spoke" | "answered" | "ended";
  at: number;
};

type Waiting = { line: number; parent: string; step: string };

/**
 * Turns steps, in any order, into entries with every parent before its children.
 * An entry's id depends only on its step, so a file that has grown gives the old entries again and then the new.
 */
export class TreeBuilder {
  readonly #scratch = new Scratch();
  #lines = 0;
  #head = { line: 0, strand: 0 };
  #time: number;
  #model: string | undefined;

  constructor(
    private readonly session: SessionId,
    /** For steps that come before any that has a time. */
    fallbackTime: number,
  ) {
    this.#time = fallbackTime;
  }

  *add(step: Step): Generator<BuiltEntry> {
    const line = ++this.#lines;
    this.#time = step.at ??= this.#time;
    const parent = step.parent === null ? undefined : this.#strandOf(step.parent);
    if (step.parent === null || parent) yield* this.#placeWithDescendants(line, step, parent);
    else this.#scratch.run("INSERT INTO waiting VALUES (?, ?, ?, ?)", line, step.id, step.parent, JSON.stringify(step));
  }

  /** Places each step whose parent never came, or is its own descendant, after the line above it. */
  *placeOrphans(): Generator<BuiltEntry> {
    for (;;) {
      let orphan = this.#scratch.get<Waiting>("SELECT * FROM waiting ORDER BY line LIMIT 1");
      if (!orphan) return;
      const climbed = new Set<number>();
      while (!climbed.has(orphan.line)) {
        climbed.add(orphan.line);
        orphan = this.#scratch.get<Waiting>("SELECT * FROM waiting WHERE id = ?", orphan.parent) ?? orphan;
      }
      const above = this.#scratch.get<Strand>(
        "SELECT strands.* FROM placed JOIN strands ON key = strand WHERE line < ? ORDER BY line DESC LIMIT 1",
        orphan.line,
      );
      yield* this.#placeWithDescendants(orphan.line, this.#take(orphan), above);
    }
  }

  /** Ends the last turn of each branch. While the file is live, a turn that is still working may yet go on. */
  *endTurns({ isLive }: { isLive: boolean }): Generator<BuiltEntry> {
    const nextOpenLeaf = (after: number) =>
      this.#scratch.get<Strand>(
        `SELECT * FROM strands AS leaf WHERE key > ? AND state != 'ended'
         AND NOT EXISTS (SELECT 1 FROM strands WHERE follows = leaf.key) ORDER BY key LIMIT 1`,
        after,
      );
    for (let leaf = nextOpenLeaf(0); leaf; leaf = nextOpenLeaf(leaf.key)) {
      if (leaf.state === "answered" || !isLive) yield* this.#endTurn(leaf);
    }
  }

  /** The leaf that the transcript ends on. */
  head(): EntryId | null | undefined {
    return this.#scratch.get<Strand>("SELECT * FROM strands WHERE key = ?", this.#head.strand)?.tip;
  }

  /** The entry that stands for the step with this id. */
  entryAt(id: string): EntryId | null | undefined {
    return this.#strandOf(id)?.tip;
  }

  close(): void {
    this.#scratch.close();
  }

  #strandOf(id: string): Strand | undefined {
    return this.#scratch.get<Strand>(
      "SELECT strands.* FROM placed JOIN strands ON key = strand WHERE id = ? ORDER BY line DESC LIMIT 1",
      id,
    );
  }

  #take(waiting: Waiting): Step {
    this.#scratch.run("DELETE FROM waiting WHERE line = ?", waiting.line);
    return JSON.parse(waiting.step);
  }

  *#placeWithDescendants(line: number, step: Step, parent: Strand | undefined): Generator<BuiltEntry> {
    yield* this.#place(line, step, parent);
    // Level by level, so that both results of parallel calls are placed before the reply that follows them.
    for (let ids = [step.id]; ids.length > 0;) {
      const children: string[] = [];
      for (const id of ids) {
        const next = () =>
          this.#scratch.get<Waiting>("SELECT * FROM waiting WHERE parent = ? ORDER BY line LIMIT 1", id);
        for (let waiting = next(); waiting; waiting = next()) {
          const child = this.#take(waiting);
          yield* this.#place(waiting.line, child, this.#strandOf(id));
          children.push(child.id);
        }
      }
      ids = children;
    }
  }

  *#place(line: number, step: Step, parent: Strand | undefined): Generator<BuiltEntry> {
    // One id may be written twice: with the same content it is a repeat, with other content it is another step.
    const digest = step.exported ? "" : derivedId(JSON.stringify(step.bodies));
    if (this.#scratch.get("SELECT 1 FROM placed WHERE id = ? AND digest = ?", step.id, digest)) return;

    let strand = parent && this.#strandToJoin(step, parent);
    if (!strand) {
      if (parent && step.startsTurn) yield* this.#endTurn(parent);
      strand = this.#newStrand(line, step, parent);
    }
    if (step.usage) this.#noteUsage(strand, step.usage);
    if (step.movesHead !== "never") this.#model = step.model ?? this.#model;
    for (const [index, body] of step.bodies.entries()) {
      if (body.kind === "turn.ended" && !step.exported) {
        if (strand.state !== "ended") yield this.#append(strand, this.#endId(strand), body, step.at);
        continue;
      }
      const id = step.exported?.id ?? this.#entryId(step.id, digest, String(index));
      yield this.#append(strand, id, body, step.at);
      if (step.exported) strand.state = "ended";
      else if (step.startsTurn) strand.state = "asked";
      else if (body.kind === "assistant.message") strand.state = step.isFinal ? "answered" : "spoke";
      else if (body.kind !== "summary") strand.state = "working";
    }
    this.#save(strand);
    this.#scratch.run("INSERT INTO placed VALUES (?, ?, ?, ?)", line, step.id, digest, strand.key);
    const movesHead = step.movesHead ? step.movesHead === "always" : step.bodies.length > 0;
    const continuesHead = step.movesHead !== "never" && strand.follows === this.#head.strand;
    if (continuesHead || (movesHead && line > this.#head.line)) {
      this.#head = { line: Math.max(line, this.#head.line), strand: strand.key };
    }
  }

  #strandToJoin(step: Step, parent: Strand): Strand | undefined {
    if (step.exported || step.startsTurn || step.movesHead === "always") return undefined;
    if (step.reply === undefined) return step.bodies[0]?.kind === "summary" ? undefined : parent;
    if (step.reply === parent.reply) return parent;
    return this.#scratch.get<Strand>("SELECT * FROM strands WHERE follows = ? AND reply = ?", parent.key, step.reply);
  }

  #newStrand(key: number, step: Step, parent: Strand | undefined): Strand {
    const inherited = step.startsTurn ? null : parent?.turn;
    return {
      key,
      follows: parent?.key ?? null,
      reply: step.reply ?? null,
      turn: step.exported ? step.exported.turn : (inherited ?? derivedId<TurnId>(this.session, "turn", step.id)),
      tip: parent?.tip ?? null,
      state: parent?.state ?? "ended",
      at: parent?.at ?? this.#time,
    };
  }

  #append(strand: Strand, id: EntryId, body: EntryBody, at = strand.at): BuiltEntry {
    const entry: BuiltEntry = { id, parent: strand.tip, turn: strand.turn, createdAt: at, body };
    strand.tip = id;
    strand.at = at;
    if (body.kind !== "turn.ended") return entry;
    strand.state = "ended";
    const usage = body.data.usage ?? this.#takeUsage(strand.turn);
    return { ...entry, body: { ...body, data: { ...body.data, usage } }, model: this.#model };
  }

  #endId(strand: Strand): EntryId {
    return this.#entryId("end", strand.tip ?? "");
  }

  /** A session's ids start alike, so that storing them touches a few pages of the index of ids and not all of it. */
  #entryId(...source: string[]): EntryId {
    return `${this.session.slice(0, 2)}${derivedId(this.session, ...source).slice(2)}` as EntryId;
  }

  *#endTurn(strand: Strand): Generator<BuiltEntry> {
    // A prompt with no reply may be a command that the tool ran itself, so nothing is known of how it ended.
    if (strand.state === "ended" || strand.state === "asked") return;
    const body = turnEnded(strand.state === "working" ? "interrupted" : "completed");
    const entry = this.#append(strand, this.#endId(strand), body);
    this.#save(strand);
    yield entry;
  }

  #save(strand: Strand): void {
    this.#scratch.run("REPLACE INTO strands VALUES (@key, @follows, @reply, @turn, @tip, @state, @at)", strand);
  }

  /** Each record of a reply repeats its usage so far, so the last one stands for all. */
  #noteUsage({ turn, key }: Strand, { inputTokens, cachedTokens, outputTokens }: Usage): void {
    this.#scratch.run(
      "REPLACE INTO uncounted VALUES (?, ?, ?, ?, ?)",
      turn,
      key,
      inputTokens,
      cachedTokens,
      outputTokens,
    );
  }

  #takeUsage(turn: TurnId | null): Usage | undefined {
    const usage = this.#scratch.get<Usage>(
      `SELECT sum(input) AS inputTokens, sum(cached) AS cachedTokens, sum(output) AS outputTokens, NULL AS costUsd
       FROM uncounted WHERE turn = ? HAVING count(*) > 0`,
      turn,
    );
    this.#scratch.run("DELETE FROM uncounted WHERE turn = ?", turn);
    return usage;
  }
}
