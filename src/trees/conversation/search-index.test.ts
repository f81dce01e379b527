import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Database from "better-sqlite3";
import * as fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { BulkWriter } from "../../store/bulk-writer.ts";
import { migrate } from "../../store/migrations.ts";
import { Store } from "../../store/store.ts";
import { systemClock } from "../../system/clock.ts";
import { Conversations } from "./conversations.ts";
import { Erasure } from "./erasure.ts";
import { SearchIndex } from "./search-index.ts";
import { snippetOf } from "./search-snippet.ts";
import { matchExpression } from "./search-words.ts";

function start() {
  const home = mkdtempSync(join(tmpdir(), "bridge-search-"));
  const file = join(home, "bridge.db");
  const store = new Store(file, systemClock);
  store.db.pragma("synchronous = OFF");
  migrate(store);
  onTestFinished(() => {
    store.close();
    rmSync(home, { recursive: true });
  });
  const conversations = new Conversations(store);
  const bulk = new BulkWriter(store);
  const index = new SearchIndex(store, bulk);
  const known = new Set();
  const add = (session, text, body = { kind: "user.message", data: {} }) => {
    if (!known.has(session)) conversations.create(session);
    known.add(session);
    conversations.append(session, { body: { ...body, text }, sighting: { stamp: null, reason: "test" }, turn: null });
  };
  const search = async (typed, scope = {}) => {
    await index.catchUp();
    const expression = matchExpression(typed);
    const texts = [];
    if (!expression) return texts;
    for await (const { entry } of index.find(expression, { accepts: () => true, ...scope })) texts.push(entry.text);
    return texts;
  };
  const bytes = () => execFileSync("cat", [file, `${file}-wal`], { maxBuffer: 1e9 });
  return { store, file, conversations, index, erasure: new Erasure(store, bulk, index), add, search, bytes };
}

test.each([
  ["call parseHTTPHeader() first", "parsehttpheader", "parseHTTPHeader"],
  ["call parseHTTPHeader() first", "HttpHeader", "HTTPHeader"],
  ["set MAX_RETRY_COUNT to 3", "max_retry_count", "MAX_RETRY_COUNT"],
  ["see /app/src/auth/token.ts:12", "src/auth/token.ts", "src/auth/token.ts"],
  ["Le CAFÉ est fermé", "café", "CAFÉ"],
  ["Le cafe\u0301 est là", "CAFE", "cafe\u0301"],
  ["in der Straße", "STRASSE", "Straße"],
  ["Это ОШИБКА сети", "ошибка", "ОШИБКА"],
  ["我们需要修复数据库连接的问题", "数据库", "数据库"],
  ["这里有个锁没释放", "锁", "锁"],
  ["このデータベースを直して", "データベース", "データベース"],
  ["请用Redis缓存", "redis", "Redis"],
  ["the “quoted”—word", "quoted", "quoted"],
  ['a NOT b, "c" OR d*', 'NOT "c OR d*', "NOT"],
  [`${"filler ".repeat(5000)}at the énd`, "end", "énd"],
])("%# finds what was typed, and marks it", async (text, typed, marked) => {
  const { add, search } = start();
  add("s", text);
  add("s", "库存数据 token auth src header スペース a b d");
  expect(await search(typed)).toEqual([text]);
  const { snippet, marks } = snippetOf(text, typed);
  expect(snippet.slice(...marks[0])).toBe(marked);
});

test("a tool's arguments and coloured output are searched as the text that they stand for", async () => {
  const { add, search } = start();
  add("s", "Write", { kind: "tool.call", data: { call: "1", tool: "Write", input: '{"content":"one\\nzebra"}' } });
  add("s", "\x1b[31mgiraffe\x1b[0m");
  expect(await search("zebra")).toEqual(["Write"]);
  expect(await search("giraffe")).toHaveLength(1);
});

test("nothing typed is query syntax, and any text with a word in it finds itself", async () => {
  const { add, search } = start();
  const piece = fc.oneof(
    fc.constantFrom(...'" * ( ) : ^ - + NEAR AND words: \0 aB'.split(" "), " "),
    fc.string({ unit: "grapheme" }),
  );
  const property = fc.asyncProperty(fc.array(piece, { maxLength: 6 }), async (pieces) => {
    const text = pieces.join("");
    add("s", text);
    expect((await search(text))[0]).toBe(matchExpression(text) ? text : undefined);
  });
  await fc.assert(property, { seed: 8, numRuns: 500 });
});

test("every match is found once, newest first, however many there are", async () => {
  const { add, search, store } = start();
  const texts = Array.from({ length: 5000 }, (_, i) => `common ${i}`);
  store.transaction(() => {
    for (const [i, text] of texts.entries()) {
      add(i < 10 ? "early" : "late", text);
      // A leap in the keys, past a whole part of the index and up to the edge of another.
      if (i === 2500)
        store.run(`INSERT INTO entries (key, id, session, seq, kind, created_at, payload_version, payload)
        VALUES (98300, 'leap', 'late', 0, 'plan', 0, 1, '{}')`);
    }
  });
  expect(await search("common")).toEqual(texts.toReversed());
  expect(await search("common", { session: "early" })).toHaveLength(10);
});

test("an erased conversation's words are in no byte of the database or its WAL, and the others' still search", async () => {
  const { add, search, index, erasure, bytes, store } = start();
  const sessions = ["qa", "qb", "qc", "qd", "qe"];
  const shapes = await fc.sample(fc.tuple(fc.constantFrom(...sessions), fc.nat(12), fc.nat(9)), {
    seed: 3,
    numRuns: 2500,
  });
  for (const [i, [session, size, pause]] of shapes.entries()) {
    // The index shortens a word by what it shares with the one before, so the telling part goes last.
    add(session, `${i}zzsecret${session} shared ${"pad ".repeat(Math.floor(1.8 ** size))}`);
    if (pause === 0) await index.catchUp();
  }
  for (const [done, session] of sessions.slice(0, -1).entries()) {
    expect(bytes().includes(`zzsecret${session}`)).toBe(true);
    erasure.doom(session);
    expect(await erasure.erase()).toBe(true);
    expect(bytes().includes(`zzsecret${session}`)).toBe(false);
    const left = shapes.filter(([each]) => sessions.indexOf(each) > done);
    expect(await search("shared")).toHaveLength(left.length);
  }
  expect(store.db.pragma("integrity_check", { simple: true })).toBe("ok");
});

test("entries that take over the keys of erased ones are indexed", async () => {
  const { add, search, erasure } = start();
  add("old", "before");
  await search("before");
  erasure.doom("old");
  await erasure.erase();
  add("new", "after");
  expect([await search("before"), await search("after")]).toEqual([[], ["after"]]);
});

test("while another program reads the database, erasing says that it is unfinished", async () => {
  const { add, erasure, file } = start();
  add("s", "text");
  const reader = new Database(file);
  reader.exec("BEGIN; SELECT * FROM entries");
  erasure.doom("s");
  expect(await erasure.erase()).toBe(false);
  reader.close();
  expect([await erasure.erase(), erasure.doomed()]).toEqual([true, []]);
});
