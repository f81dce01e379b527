import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, onTestFinished, test, vi } from "vitest";
import { migrate } from "../store/migrations.ts";
import { Store } from "../store/store.ts";
import { Conversations } from "../trees/conversation/conversations.ts";
import { exportSnapshot } from "./export.ts";
import { restoreSnapshot } from "./restore.ts";
import { Snapshots } from "./snapshots.ts";
import { sweep } from "./sweep.ts";

// A disk that fills at the manifest. SQLite's own writes do not go through node:fs.
const disk = vi.hoisted(() => ({ isFull: false }));
vi.mock("node:fs", async (original) => {
  const real = await original();
  const writeFileSync = (path, ...rest) => {
    real.writeFileSync(path, ...(disk.isFull ? [""] : rest));
    if (disk.isFull) throw Object.assign(new Error("no space left on device"), { code: "ENOSPC" });
  };
  return { ...real, writeFileSync };
});

const hour = 60 * 60 * 1000;
const quiet = () => {};

function start({ maxBytes = 1e9 } = {}) {
  const home = fs.mkdtempSync(join(tmpdir(), "bridge-snapshots-"));
  const clock = { now: () => Date.now() };
  const database = join(home, "bridge.db");
  const store = new Store(database, clock);
  migrate(store);
  const conversations = new Conversations(store);
  const append = (session, text) =>
    conversations.append(session, {
      body: { kind: "user.message", text, data: {} },
      sighting: { stamp: null, reason: "test" },
      turn: null,
    });
  for (const session of ["a", "b"]) conversations.create(session);
  append("a", "hello");
  const lines = [];
  const write = (_, message) => lines.push(message);
  const log = { info: write, warn: write, error: write };
  const snapshots = new Snapshots({ home, clock, log, settings: () => ({ snapshots: { max_bytes: maxBytes } }) });
  const directory = join(home, "history-snapshots");
  onTestFinished(async () => {
    disk.isFull = false;
    vi.useRealTimers();
    await snapshots.close();
    store.close();
    fs.rmSync(home, { recursive: true });
  });
  return { home, database, directory, store, append, snapshots, lines, names: () => fs.readdirSync(directory).sort() };
}

test("a snapshot taken under constant appends is sound, and every head in it points at an entry in it", async () => {
  const { snapshots, append, store } = start();
  store.transaction(() => {
    for (let i = 0; i < 5000; i++) append("a", "filler ".repeat(200));
  });
  let snapshot;
  let appended = 0;
  snapshots.create().then((done) => {
    snapshot = done;
  });
  while (!snapshot) {
    append(appended++ % 2 ? "a" : "b", "meanwhile");
    await new Promise(setImmediate);
  }
  const copy = new Database(snapshot.path, { readonly: true });
  const heads =
    "SELECT last_seq, (SELECT seq FROM entries WHERE id = head) AS seq FROM conversations WHERE last_seq > 0";
  expect(appended).toBeGreaterThan(1);
  expect(copy.pragma("integrity_check", { simple: true })).toBe("ok");
  for (const head of copy.prepare(heads).all()) expect(head.seq).toBe(head.last_seq);
  copy.close();
});

test("exports happen at startup unless one is recent, then every 15 minutes, and retention follows each", async () => {
  const { snapshots, names, directory, lines } = start();
  const settle = async (ms) => {
    await vi.advanceTimersByTimeAsync(ms);
    for (let i = 0; i < 2; i++) await snapshots.betweenExports(async () => {});
  };
  await snapshots.create();
  const debris = join(directory, ".bridge-history-old.db");
  fs.writeFileSync(debris, "");
  fs.utimesSync(debris, 0, 0);

  vi.useFakeTimers({ toFake: ["setTimeout", "setInterval", "clearTimeout", "Date"] });
  snapshots.startSchedule();
  await settle(10_000);
  expect(names()).toHaveLength(2);
  expect(lines).toEqual([expect.stringMatching(/^bridge: history snapshot retention .*debrisDeleted=1/)]);
  await settle(hour / 4 - 10_000);
  expect(names()).toHaveLength(4);
  expect(lines).toHaveLength(1);
});

test("the newest snapshot survives a ceiling that it alone is over, and the breach is logged", async () => {
  const { snapshots, names, lines } = start({ maxBytes: 10 });
  await snapshots.create();
  const { file } = await snapshots.create();
  expect(names()).toEqual([file, file.replace(/db$/, "json")]);
  expect(lines.at(-1)).toMatch(/deleted=1 .*overBudget=true/);
});

test("a full disk fails that export alone and leaves no pending file", () => {
  const { database, directory, names, append } = start();
  disk.isFull = true;
  expect(() => exportSnapshot({ database, directory, now: 1 }, quiet)).toThrow(/no space/);
  expect(names()).toEqual([]);
  disk.isFull = false;
  append("a", "still writable");
  expect(exportSnapshot({ database, directory, now: 2 }, quiet).ok).toBe(true);
});

/** Exports in a process of its own, which kills itself before its `fatalCall`th call to the filesystem. */
async function exportInProcess({ database, directory }, { fatalCall = 0, shell = "" }) {
  const script = `
    const fs = require("node:fs");
    const { exportSnapshot } = require(${JSON.stringify(join(import.meta.dirname, "export.ts"))});
    let calls = 0;
    for (const name of ["chmodSync", "writeFileSync", "fsyncSync", "renameSync"]) {
      const real = fs[name];
      fs[name] = (...args) => (++calls === ${fatalCall} ? process.kill(process.pid, "SIGKILL") : real(...args));
    }
    exportSnapshot({ ...${JSON.stringify({ database, directory })}, now: Date.now() }, () => {});`;
  const command = [process.execPath, "--require", "tsx/cjs", "-e", script];
  const child = spawn("sh", ["-c", `${shell}\nexec "$@"`, "sh", ...command], { stdio: ["ignore", "ignore", "pipe"] });
  const stderr = child.stderr.toArray();
  const [code, signal] = await once(child, "close");
  return { code, signal, stderr: (await stderr).join("") };
}

test("a kill at each step of an export leaves only debris, which a later pass clears", async () => {
  const history = start();
  const { directory, names } = history;
  const shapes = [];
  for (let fatalCall = 1; fatalCall <= 6; fatalCall++) {
    expect((await exportInProcess(history, { fatalCall })).signal).toBe("SIGKILL");
    shapes.push(names().map((name) => name.replace(/bridge-history-\w+/, "S")));
    sweep({ directory, now: Date.now(), maxBytes: 1e9 });
    expect(names()).toHaveLength(shapes.at(-1).length);
    sweep({ directory, now: Date.now() + 2 * hour, maxBytes: 1e9 });
    expect(names()).toEqual([]);
  }
  expect([...new Set(shapes.map(String))]).toEqual([".S.db", ".S.db,.S.json", ".S.json,S.db"]);
});

test("a disk that fills in the middle of the copy leaves no pending file", async () => {
  const history = start();
  history.append("a", "filler ".repeat(1_000_000));
  const { code, stderr } = await exportInProcess(history, { shell: "trap '' XFSZ; ulimit -f 4000" });
  expect([code, stderr]).toEqual([1, expect.stringMatching(/SQLITE_(FULL|IOERR)/)]);
  expect(history.names()).toEqual([]);
});

test("a restore keeps the database that it replaces, with the commits that were only in its WAL", async () => {
  const { snapshots, append, home } = start();
  const { path } = await snapshots.create();
  append("a", "after the snapshot");
  const crashed = join(home, "crashed");
  fs.mkdirSync(crashed);
  await once(spawn("cp", ["bridge.db", "bridge.db-wal", crashed], { cwd: home }), "close");

  const replaced = restoreSnapshot({ home: crashed, snapshot: path, now: 0 }, quiet);

  const texts = (folder) => new Database(join(folder, "bridge.db")).prepare("SELECT text FROM entries").pluck().all();
  expect(texts(crashed)).toEqual(["hello"]);
  expect(texts(replaced)).toEqual(["hello", "after the snapshot"]);
});
