import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sandbox } from "./support/fixtures.ts";
import { eventually, steps, writeFiles } from "./support/sandbox.ts";
import { claudeLines as c, jsonl } from "./support/transcripts.ts";

const transcript = { ".claude/projects/app/t.jsonl": jsonl([c.user("u1", null, "an old zebra")]) };

test("search sees every branch at once, and narrows by session, repository, provider and date", async () => {
  const box = sandbox();
  writeFiles(box.root, transcript);
  const [imported] = (await box.json(["import"])).sessions;
  const { session } = await box.shell("true # zebra");
  await box.json(["rewind", session]);
  const found = async (filters) =>
    (await box.api("history/search", { text: "Zebra", ...filters })).hits.map((hit) => hit.session);

  expect((await box.json(["search", "zebra"])).hits.at(-1)).toMatchObject({
    snippet: "an old zebra",
    marks: [[7, 12]],
  });
  expect(new Set(await found({}))).toEqual(new Set([session, imported]));
  for (const filters of [
    { session: imported },
    { repo: "/gone/app" },
    { provider: "Claude" },
    { until: "2026-03-01" },
  ]) {
    expect(await found(filters)).toEqual([imported]);
  }
  for (const filters of [{ repo: "src" }, { provider: "shell" }, { since: "2026-03-01T10:00:01Z" }]) {
    expect(new Set(await found(filters))).toEqual(new Set([session]));
  }
  const { next } = await box.api("history/search", { text: "zebra", limit: 1 });
  expect(await found({ before: next })).toEqual((await found({})).slice(1));
  expect((await box.bridge(["search", "true", "zebra"])).stdout).toMatch(/on another branch\n {2}true # zebra/);
  expect((await box.json(["search", '"'])).hits).toEqual([]);
  await box.json(["search", "zebra", "--since", "last week"], { code: 2 });
});

test("after forget, a word that was only in that session is in no byte of bridge.db, its WAL or a later snapshot", async () => {
  const box = sandbox();
  const kept = await box.shell("echo giraffe");
  writeFiles(box.root, { "note.txt": "quokkaword" });
  const prompt = steps({ say: "streamed quokkaword " }, { sleep: 1200 }, { say: "and more" });
  const turn = await box.json(["run", "--provider", "scripted", "--name", "secret", "--attach", "../note.txt", prompt]);
  await box.json(["set", turn.session, "--title", "About quokkaword"]);
  expect((await box.json(["search", "quokkaword"])).hits).toHaveLength(2);
  const [earlier] = (await box.json(["snapshot", "create"])).snapshots;

  const unasked = await box.bridge(["forget", turn.session]);
  expect(unasked.code).toBe(3);
  for (const stays of [turn.worktree.path, turn.worktree.branch, "history-snapshots", "scripted's own record"]) {
    expect(unasked.stderr).toContain(stays);
  }
  await box.json(["forget", turn.session, "--yes"]);

  const [later] = (await box.json(["snapshot", "create"])).snapshots;
  const files = [earlier.path, later.path, join(box.home, "bridge.db"), join(box.home, "bridge.db-wal")];
  // The index drops the letters that a word shares with the one before it.
  expect(files.map((file) => fs.readFileSync(file).includes("okkaword"))).toEqual([true, false, false, false]);
  await box.json(["log", turn.session], { code: 2 });
  expect(fs.existsSync(turn.worktree.path)).toBe(true);
  expect((await box.json(["search", "giraffe"])).hits[0].session).toBe(kept.session);
});

test("forget is refused during a turn", async () => {
  const box = sandbox();
  const { session } = await box.shell("sleep 60", "--detach");
  await box.json(["forget", session, "--yes"], { code: 3 });
  expect(await box.entries(session)).not.toEqual([]);
});

test("importing a folder does not bring a forgotten session back, but naming its file does", async () => {
  const box = sandbox();
  writeFiles(box.root, transcript);
  const { sessions } = await box.json(["import"]);
  await box.json(["forget", sessions[0], "--yes"]);
  expect(await box.json(["import"])).toMatchObject({ sessions: [], skipped: 1 });
  expect(await box.json(["import", join(box.root, Object.keys(transcript)[0])])).toMatchObject({ sessions });
});

test("a session's workers are forgotten with it, once their work is settled", async () => {
  const box = sandbox();
  const { session } = await box.shell("true", "--permissions", "all");
  const { worker } = await box.json([
    "delegate",
    session,
    "echo zebra > a.txt",
    "--provider",
    "shell",
    "--scope",
    "a.txt",
  ]);
  await eventually(async () => (await box.entries(session)).some(({ kind }) => kind === "worker.result"));
  expect((await box.json(["forget", session, "--yes"], { code: 3 })).error.hint).toContain(`adopt ${worker}`);
  await box.json(["cancel", worker]);
  expect((await box.json(["forget", session, "--yes"])).workers).toEqual([worker]);
  expect((await box.json(["ls", "--all"])).sessions).toEqual([]);
  expect((await box.json(["search", "zebra"])).hits).toEqual([]);
});
