import { appendFileSync, mkdtempSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import { claudeLines as c, jsonl, codexLines as x } from "../../test/support/transcripts.ts";
import { EntryBody } from "../contract/entries.ts";
import { maxLineBytes } from "./lines.ts";
import { Transcript } from "./transcript.ts";

const folder = mkdtempSync(join(tmpdir(), "bridge-transcript-"));
const path = join(folder, "transcript");
afterAll(() => rmSync(folder, { recursive: true }));

function readBack() {
  const transcript = new Transcript({ path, bytes: statSync(path).size, modifiedAt: 0, isNamed: true }, 0);
  const batches = [transcript.nextBatch()];
  while (!batches.at(-1).end) batches.push(transcript.nextBatch());
  const entries = batches.flatMap((batch) => batch.entries);
  const byId = new Map(entries.map((entry) => [entry.id, entry]));
  const branch = (id) => (id ? [...branch(byId.get(id).parent), byId.get(id)] : []);
  const texts = (id) => branch(id).flatMap((entry) => entry.body.text ?? []);
  const { about, skipped } = batches.at(-1).end;
  return {
    entries,
    about,
    skipped,
    files: batches.flatMap((batch) => batch.files),
    active: () => texts(about.head),
    branches: () =>
      entries.filter((entry) => !entries.some((e) => e.parent === entry.id)).map((leaf) => texts(leaf.id)),
    usage: () => entries.flatMap((entry) => entry.body.data.usage ?? []),
  };
}

function read(content) {
  writeFileSync(path, Array.isArray(content) ? jsonl(content) : content);
  return readBack();
}

const opening = [c.user("u1", null, "one"), c.say("a1", "u1", "first")];
const nothingSkipped = { unreadable: 0, unknown: 0, tooLong: 0 };

describe("Claude Code", () => {
  test("a rewind gives two branches, and the later one is active", () => {
    const rewound = [c.user("u2", "a1", "two"), c.say("a2", "u2", "second"), c.user("u3", "a1", "again")];
    const result = read([...opening, ...rewound]);
    expect(result.branches()).toEqual([
      ["one", "first", "again"],
      ["one", "first", "two", "second"],
    ]);
    expect(result.active()).toEqual(["one", "first", "again"]);
    expect(result.usage()).toHaveLength(2);
  });

  test.each([
    ["chained", "c1"],
    ["siblings", "u1"],
  ])("parallel tool calls (%s) make one branch that holds every result", (_, secondParent) => {
    const result = read([
      c.user("u1", null, "go"),
      c.call("c1", "u1", "t1", "m1"),
      c.call("c2", secondParent, "t2", "m1"),
      c.result("r2", "c2", "t2", "out two"),
      c.result("r1", "c1", "t1", "out one"),
      c.say("a1", "r2", "done"),
    ]);
    expect(result.branches()).toEqual([["go", "Bash run t1", "Bash run t2", "out two", "out one", "done"]]);
  });

  test("a reply split over records keeps all its text and counts its tokens once", () => {
    const result = read([c.user("u1", null, "go"), c.say("a1", "u1", "start", "m"), c.say("a2", "a1", "end", "m")]);
    expect(result.active()).toEqual(["go", "start", "end"]);
    expect(result.usage()).toEqual([{ inputTokens: 15, cachedTokens: 100, outputTokens: 7, costUsd: null }]);
  });

  test("a compaction stays connected, and its summary is not the user's", () => {
    const result = read([
      ...opening,
      { ...c.record("b", null), type: "system", subtype: "compact_boundary", logicalParentUuid: "a1" },
      { ...c.user("s", "b", "the gist"), isCompactSummary: true },
      c.user("u2", "s", "two"),
    ]);
    expect(result.branches()).toEqual([["one", "first", "the gist", "two"]]);
    expect(result.entries.find((entry) => entry.body.text === "the gist").body.kind).toBe("summary");
  });

  test.each([
    ["is missing", [...opening, c.user("u2", "lost", "two"), c.say("a2", "u2", "second")]],
    ["comes later", [c.say("a2", "u2", "second"), opening[1], c.user("u2", "a1", "two"), opening[0]]],
    ["is written twice", [...opening, ...opening, c.user("u2", "a1", "two"), c.say("a2", "u2", "second")]],
    ["shares its id", [...opening, c.user("u1", "a1", "two"), c.say("a2", "u1", "second")]],
    ["is in a cycle", [c.user("u1", "a2", "one"), opening[1], c.user("u2", "a1", "two"), c.say("a2", "u2", "second")]],
    ["is the record itself", [...opening, c.user("u2", "u2", "two"), c.say("a2", "u2", "second")]],
  ])("when a parent %s, nothing is dropped or doubled", (_, records) => {
    const result = read(records);
    expect(result.branches()).toEqual([["one", "first", "two", "second"]]);
    expect(result.active()).toEqual(["one", "first", "two", "second"]);
  });

  test("a cut-off line and a new record type are counted, and the rest stays connected", () => {
    const records = [...opening, { ...c.record("n", "a1"), type: "hologram" }, c.user("u2", "n", "two")];
    const result = read(`${jsonl(records)}{"type":"assis`);
    expect(result.active()).toEqual(["one", "first", "two"]);
    expect(result.skipped).toEqual({ unreadable: 1, unknown: 1, tooLong: 0 });
  });

  test("only what the user typed is shown as the user's", () => {
    const result = read([
      { ...c.user("m", null, "Caveat"), isMeta: true },
      c.user("u1", "m", "<command-name>/review</command-name>\n<command-args>main</command-args>"),
      c.user("o", "u1", "<local-command-stdout>ok</local-command-stdout>"),
      c.user("u2", "o", "<system-reminder>psst</system-reminder>\nfix <b>it</b>"),
      { ...c.record("q", "u2"), type: "attachment", attachment: { type: "queued_command", prompt: "and this" } },
      c.user("i", "q", "[Request interrupted by user]"),
      { ...c.user("sub", null, "a brief"), isSidechain: true },
    ]);
    expect(result.active()).toEqual(["/review main", "fix <b>it</b>", "and this"]);
    expect(result.about.title).toBe("fix <b>it</b>");
  });

  test("a command that got no reply is not called interrupted", () => {
    const { entries } = read([c.user("u1", null, "<command-name>/clear</command-name>"), c.user("u2", "u1", "hi")]);
    expect(entries.map((entry) => entry.body.kind)).toEqual(["user.message", "user.message"]);
  });

  test("an image becomes an attachment", () => {
    const image = { type: "image", source: { type: "base64", media_type: "image/png", data: btoa("pixels") } };
    const { entries, files } = read([c.user("u1", null, [image])]);
    expect(entries[0].body.data.attachments).toMatchObject([{ sha256: files[0].sha256, bytes: 6 }]);
  });

  test("a line over the limit is counted and the rest imports", () => {
    writeFileSync(path, jsonl(opening));
    truncateSync(path, statSync(path).size + maxLineBytes + 1);
    appendFileSync(path, `\n${jsonl([c.user("u2", "huge", "two")])}`);
    const result = readBack();
    expect(result.active()).toEqual(["one", "first", "two"]);
    expect(result.skipped.tooLong).toBe(1);
  });
});

describe("Codex", () => {
  test("a message written as an event and as an item is one entry, and injected text is not the user's", () => {
    const result = read([
      x.meta(),
      x.item("developer", "rules"),
      x.item("user", "# AGENTS.md instructions for /app\n\nbe brief"),
      x.item("user", "<environment_context>\n<cwd>/app</cwd>\n</environment_context>"),
      ...x.turn("yes", "sure"),
      ...x.turn("yes", "sure").slice(0, -1),
      ...x.turn("<b>typed</b>", "noted"),
    ]);
    expect(result.branches()).toEqual([["yes", "sure", "yes", "sure", "<b>typed</b>", "noted"]]);
    expect(result.skipped).toEqual(nothingSkipped);
  });

  test("a rollback leaves a branch, and a repeated token count is counted once", () => {
    const [prompt, ...rest] = x.turn("one", "first");
    const back = x.event({ type: "thread_rolled_back", num_turns: 1 });
    const records = [x.meta(), prompt, x.tokens(1), x.tokens(1), ...rest, ...x.turn("two", "second"), back];
    expect(read(records).active()).toEqual(["one", "first"]);
    const result = read([...records, ...x.turn("again", "third")]);
    expect(result.branches()).toEqual([
      ["one", "first", "two", "second"],
      ["one", "first", "again", "third"],
    ]);
    expect(result.usage()).toEqual([{ inputTokens: 80, cachedTokens: 20, outputTokens: 5, costUsd: null }]);
  });
});

const samples = [
  [
    ...opening,
    c.user("u2", "a1", "two"),
    c.call("c1", "u2", "t1", "m1"),
    c.call("c2", "c1", "t2", "m1"),
    c.result("r1", "c1", "t1", "out"),
    c.result("r2", "c2", "t2", "put"),
    c.say("a2", "r2", "second"),
    c.user("u3", "a1", "again"),
    c.say("a3", "u3", "third"),
  ],
  [x.meta(), ...x.turn("one", "first"), ...x.turn("two", "second").toSpliced(2, 0, ...x.tool("k", "ls"), x.tokens(1))],
];

test.each(samples.map((sample) => [sample]))("a BOM, CRLF and blank lines change nothing (%#)", (records) => {
  const untidy = `\ufeff${jsonl(records).replaceAll("\n", "\r\n \r\n")}`.trimEnd();
  expect(read(untidy)).toMatchObject({ entries: read(records).entries, skipped: nothingSkipped });
});

test.each(samples.map((sample) => [sample]))(
  "however far a file had got, its entries keep their ids (%#)",
  (records) => {
    const places = (entries) => entries.map(({ id, parent }) => `${parent}>${id}`);
    const whole = places(read(records).entries);
    for (let length = 1; length < records.length; length++) {
      expect(whole).toEqual(expect.arrayContaining(places(read(records.slice(0, length)).entries)));
    }
  },
);

test("a file that is no transcript is refused with the reason", () => {
  for (const content of ["", "hello\n", '{"a":1}\n', readFileSync(process.execPath).subarray(0, 100_000)]) {
    expect(() => read(content)).toThrow(/holds no conversation/);
  }
});

test("mutated transcripts give a sound tree or a refusal, never a crash", async () => {
  const mutation = fc.record({
    kind: fc.constantFrom("drop", "repeat", "move", "cut", "replace", "replace", "relink"),
    line: fc.nat(),
    other: fc.nat(),
    value: fc.jsonValue({ maxDepth: 2 }),
  });
  const mutate = (lines, { kind, line, other, value }) => {
    const [at, to] = [line % lines.length, other % lines.length];
    if (kind === "drop") return lines.toSpliced(at, 1, "");
    if (kind === "repeat") return lines.toSpliced(to, 0, lines[at]);
    if (kind === "move") return lines.with(at, lines[to]).with(to, lines[at]);
    if (kind === "cut") return lines.with(at, lines[at].slice(0, other % 200));
    const uuid = /"uuid":("\w+")/.exec(lines[to])?.[1];
    if (kind === "relink") return lines.with(at, lines[at].replace(/(?<="parentUuid":)("\w+"|null)/, uuid));
    let visited = 0;
    try {
      const replacer = (_, original) => (visited++ === other % 20 ? value : original);
      return lines.with(at, JSON.stringify(JSON.parse(lines[at]), replacer));
    } catch {
      return lines;
    }
  };
  const property = fc.property(
    fc.constantFrom(...samples),
    fc.array(mutation, { maxLength: 8 }),
    (records, changes) => {
      let result;
      try {
        result = read(changes.reduce(mutate, jsonl(records).trim().split("\n")).join("\n"));
      } catch (error) {
        return void expect(error.message).toMatch(/holds no conversation/);
      }
      const seen = new Set([null]);
      for (const { id, parent, body, createdAt } of result.entries) {
        expect([seen.has(parent), seen.has(id), Number.isSafeInteger(createdAt)]).toEqual([true, false, true]);
        EntryBody.parse(body);
        seen.add(id);
      }
      expect(seen.has(result.about.head ?? null)).toBe(true);
    },
  );
  await fc.assert(property, { seed: 20270105, numRuns: 500 });
});
