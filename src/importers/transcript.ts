import { BridgeError } from "../contract/errors.ts";
import type { SkippedLines } from "../contract/history.ts";
import { bridge } from "./bridge.ts";
import { claude } from "./claude.ts";
import { codex } from "./codex.ts";
import { type Fields, parseFields } from "./fields.ts";
import { isLive, type TranscriptFile } from "./find.ts";
import type { About, Format, Step, StoredFile } from "./format.ts";
import { readLines } from "./lines.ts";
import { type BuiltEntry, TreeBuilder } from "./tree-builder.ts";

const formats = [bridge, codex, claude];
const maxLinesToRecognize = 1000;

/** A batch is written in one transaction on the daemon's event loop, so it must stay small. */
const maxBatchEntries = 100;
const maxBatchBytes = 128 * 1024;

export type Batch = {
  entries: BuiltEntry[];
  files: StoredFile[];
  readBytes: number;
  /** Only on the last batch. */
  end?: { about: About; skipped: SkippedLines };
};

function recognize(path: string): { format: Format; about: About } {
  let lines = 0;
  for (const { text } of readLines(path)) {
    const record = parseFields(text ?? "") ?? {};
    for (const format of formats) {
      const about = format.recognize(record);
      if (about) return { format, about };
    }
    if (++lines === maxLinesToRecognize) break;
  }
  const problem = /\.(zst|gz)$/.test(path)
    ? "it is compressed; unpack it first"
    : "it holds no conversation of Claude Code, Codex or Bridge";
  throw new BridgeError("refused", problem, "Name a transcript.");
}

function sizeOf({ body }: BuiltEntry): number {
  return (body.text?.length ?? 0) + JSON.stringify(body.data).length;
}

/** One file being read. Reading goes only as far as the batch that was asked for. */
export class Transcript {
  readonly about: About;
  readonly #skipped: SkippedLines = { unreadable: 0, unknown: 0, tooLong: 0 };
  readonly #items: Generator<BuiltEntry | StoredFile>;
  #readBytes = 0;

  constructor(file: TranscriptFile, now: number) {
    const { format, about } = recognize(file.path);
    this.about = about;
    this.#items = this.#read(format, file, now);
  }

  nextBatch(): Batch {
    const entries: BuiltEntry[] = [];
    const files: StoredFile[] = [];
    for (let bytes = 0; entries.length < maxBatchEntries && bytes < maxBatchBytes;) {
      const { done, value } = this.#items.next();
      if (done)
        return { entries, files, readBytes: this.#readBytes, end: { about: this.about, skipped: this.#skipped } };
      if ("content" in value) files.push(value);
      else entries.push(value);
      bytes += "content" in value ? value.content.length : sizeOf(value);
    }
    return { entries, files, readBytes: this.#readBytes };
  }

  close(): void {
    this.#items.return(undefined);
  }

  *#read(format: Format, file: TranscriptFile, now: number): Generator<BuiltEntry | StoredFile> {
    const { about } = this;
    const steps: Step[] = [];
    const files: StoredFile[] = [];
    let firstPrompt: string | undefined;
    const read = format.reader({ about, add: (step) => steps.push(step), attach: (each) => files.push(each) });
    const tree = new TreeBuilder(about.session, file.modifiedAt);
    try {
      for (const { text, end } of readLines(file.path)) {
        this.#readBytes = end;
        const problem = readLine(text, read);
        if (problem) this.#skipped[problem]++;
        yield* files.splice(0);
        for (const step of steps.splice(0)) {
          if (step.startsTurn && (firstPrompt ?? "/").startsWith("/"))
            firstPrompt = step.bodies[0]?.text?.slice(0, 200);
          yield* tree.add(step);
        }
      }
      yield* tree.placeOrphans();
      yield* tree.endTurns({ isLive: isLive(file, now) });
      about.title ??= firstPrompt;
      if (about.head !== null) about.head = (about.head && tree.entryAt(about.head)) || tree.head();
    } finally {
      tree.close();
    }
  }
}

function readLine(text: string | null, read: (record: Fields) => boolean): keyof SkippedLines | undefined {
  if (text === null) return "tooLong";
  const record = parseFields(text);
  if (!record) return "unreadable";
  try {
    return read(record) ? undefined : "unknown";
  } catch (error) {
    // JSON can be nested too deeply to be written out again.
    if (error instanceof RangeError) return "unreadable";
    throw error;
  }
}
