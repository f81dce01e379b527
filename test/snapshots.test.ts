import fs from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { sandbox } from "./support/fixtures.ts";
import { eventually, steps } from "./support/sandbox.ts";

async function withSnapshot() {
  const box = sandbox();
  const turn = await box.shell("echo remembered");
  await box.api("snapshots/create");
  await box.json(["daemon", "stop"]);
  const [snapshot] = (await box.json(["snapshot", "list"])).snapshots;
  return { box, turn, snapshot, database: join(box.home, "bridge.db") };
}

function overwrite(file, offset, bytes) {
  const handle = fs.openSync(file, "r+");
  fs.writeSync(handle, bytes, 0, bytes.length, offset);
  fs.closeSync(handle);
}

test("a snapshot folder copied to an empty data directory restores, and reads and searches the same", async () => {
  const box = sandbox();
  const { session } = await box.shell("echo one");
  await box.json(["rewind", session]);
  await box.json(["send", session, "echo zebra"]);
  const [snapshot] = (await box.json(["snapshot", "create"])).snapshots;
  const manifest = JSON.parse(fs.readFileSync(snapshot.path.replace(/db$/, "json"), "utf8"));
  expect(manifest).toEqual({
    version: 1,
    file: snapshot.file,
    createdAt: snapshot.createdAt,
    sha256: expect.any(String),
  });

  const other = sandbox();
  fs.cpSync(snapshot.path.replace(snapshot.file, ""), join(other.home, "history-snapshots"), { recursive: true });
  expect((await other.json(["ls"], { code: 1 })).error.message).toMatch(/missing or empty.*bridge-history-/);
  expect(fs.existsSync(join(other.home, "bridge.db"))).toBe(false);
  await other.json(["snapshot", "restore", "--yes"]);

  expect((await other.json(["search", "zebra"])).hits).toEqual((await box.json(["search", "zebra"])).hits);
  expect(await other.entries(session, { all: true })).toEqual(await box.entries(session, { all: true }));
});

test("one flipped bit fails verify, and restore passes over that snapshot", async () => {
  const { box, snapshot: older } = await withSnapshot();
  const [newer] = (await box.json(["snapshot", "create"])).snapshots;
  await box.json(["snapshot", "verify"]);
  overwrite(newer.path, 5000, Buffer.of(fs.readFileSync(newer.path)[5000] ^ 1));

  const { snapshots } = await box.json(["snapshot", "verify"], { code: 1 });
  expect(snapshots.filter(({ ok }) => !ok).map(({ file }) => file)).toEqual([newer.file]);
  await box.json(["snapshot", "verify", older.file]);
  const { checks } = await box.json(["doctor"], { code: 1 });
  expect(checks.filter(({ ok }) => !ok).map(({ name }) => name)).toEqual(["snapshots"]);
  await box.json(["snapshot", "restore", newer.file, "--yes"], { code: 3 });
  expect((await box.json(["snapshot", "restore", "--yes"])).snapshots[0].file).toBe(older.file);
});

test("restore asks, stops the daemon, keeps what it replaces, and the next start acts on nothing stale", async () => {
  const box = sandbox();
  const early = await box.json(["run", "--provider", "scripted", steps({ say: "hello" })]);
  const [snapshot] = (await box.json(["snapshot", "create"])).snapshots;
  const late = await box.shell("echo work > new.txt");
  const { cursor } = await box.api("conversation/log", { session: late.session });

  const unasked = await box.bridge(["snapshot", "restore", snapshot.path]);
  expect([unasked.code, unasked.stderr]).toEqual([3, expect.stringMatching(/goes back [\d.]+ m?s/)]);
  expect((await box.api("sessions/list")).sessions).toHaveLength(2);

  const { replaced } = await box.json(["snapshot", "restore", snapshot.path, "--yes"]);
  expect((await box.json(["daemon", "status"])).running).toBe(false);
  expect(new Database(join(replaced, "bridge.db")).prepare("SELECT count(*) FROM sessions").pluck().get()).toBe(2);

  expect((await box.json(["send", early.session, steps({ say: "again" })])).continued).toBe("projected");
  const events = (await box.bridge(["events", "--json", "--after", String(cursor)])).stdout.trim().split("\n");
  expect(JSON.parse(events[0]).type).toBe("reload");
  expect(events.filter((event) => event.includes(late.worktree.path))).toHaveLength(1);
  expect(fs.readFileSync(join(late.worktree.path, "new.txt"), "utf8")).toBe("work\n");
});

test.each([
  ["its head is overwritten", (file) => overwrite(file, 0, Buffer.alloc(200, "x"))],
  ["it is cut short", (file) => fs.truncateSync(file, 8192)],
  ["it is empty", (file) => fs.truncateSync(file, 0)],
  [
    "a page of entries is overwritten",
    (file) => {
      const db = new Database(file);
      const page = db.prepare("SELECT rootpage FROM sqlite_schema WHERE name = 'entries'").pluck().get();
      db.close();
      overwrite(file, (page - 1) * 4096, Buffer.alloc(4096, "x"));
    },
  ],
])("when bridge.db is damaged (%s), commands name the snapshot that restores it", async (_, damage) => {
  const { box, turn, snapshot, database } = await withSnapshot();
  damage(database);
  for (const command of [["log", turn.session], ["ls"], ["snapshot", "create"]]) {
    const { code, stderr } = await box.bridge(command);
    expect([code, stderr]).toEqual([1, expect.stringContaining(`${snapshot.file}.\nRun \`bridge snapshot restore\``)]);
  }
  await box.json(["doctor"], { code: 1 });
  await box.json(["snapshot", "restore", "--yes"]);
  expect((await box.bridge(["log", turn.session])).stdout).toContain("remembered");
});

test("a database from a newer Bridge is refused untouched", async () => {
  const { box, database } = await withSnapshot();
  const db = new Database(database);
  db.pragma("user_version = 999");
  db.close();
  const before = fs.readFileSync(database);
  expect((await box.json(["ls"], { code: 1 })).error.message).toMatch(/newer Bridge/);
  await box.json(["daemon", "stop"]);
  expect(fs.readFileSync(database).equals(before)).toBe(true);
});

test("the daemon takes a snapshot soon after it starts, and one that fails harms nothing", async () => {
  const box = sandbox();
  const directory = join(box.home, "history-snapshots");
  await box.json(["daemon", "start"]);
  await eventually(async () => (await box.api("snapshots/list")).snapshots.length > 0);
  fs.rmSync(directory, { recursive: true });
  fs.writeFileSync(directory, "in the way");
  expect((await box.json(["snapshot", "create"], { code: 1 })).error.code).toBe("storage");
  expect((await box.shell("true")).state).toBe("completed");
  expect((await box.api("doctor/check")).checks).toContainEqual(
    expect.objectContaining({ name: "exports", ok: false }),
  );
});

test("a worker that was queued or running in the snapshot is not run again after a restore", async () => {
  const box = sandbox();
  const { session } = await box.json(["run", "--provider", "scripted", "--permissions", "all", steps({ say: "hi" })]);
  const delegate = (prompt) => box.json(["delegate", session, prompt, "--provider", "shell", "--scope", "a.txt"]);
  await delegate("sleep 60");
  expect((await delegate(`touch ${join(box.root, "ran")}`)).decision).toBe("queue");
  await box.api("snapshots/create");
  await box.json(["snapshot", "restore", "--yes"]);
  await box.json(["daemon", "start"]);
  const results = async () => (await box.entries(session)).filter(({ kind }) => kind === "worker.result");
  await eventually(async () => (await results()).length === 2);
  await box.json(["daemon", "stop"]);
  expect(fs.existsSync(join(box.root, "ran"))).toBe(false);
  expect((await box.json(["log", session])).entries.at(-1).kind).toBe("worker.result");
});
