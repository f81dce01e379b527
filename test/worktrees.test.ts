import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sandbox } from "./support/fixtures.ts";
import { eventually, isAlive, steps, writeFiles } from "./support/sandbox.ts";

const read = (dir, path) => readFileSync(join(dir, path), "utf8");

test("a task is reviewed, committed, synced, landed and archived, and a message brings its checkout back", async () => {
  const box = sandbox({ files: { "a.txt": "a\n", ".gitignore": ".env\n" } });
  const { worktree } = await box.shell("echo b >> a.txt; echo new > new.txt; echo KEY > .env", "--name", "job");
  expect((await box.bridge(["diff", "job"])).stdout).toMatch(/ a\n\+b\n.*\+new\n$/s);
  expect((await box.json(["worktree", "list"])).worktrees).toMatchObject([
    { ...worktree, bytes: expect.any(Number), reasons: ["it has uncommitted changes: a.txt, new.txt"] },
  ]);
  expect((await box.json(["worktree", "reclaim", "job"], { code: 3 })).reclaimed).toBe(false);
  await box.json(["commit", "job", "-m", "Do the job"]);
  writeFiles(box.repo, { other: "1" });
  box.git(box.repo, "add", "-A");
  box.git(box.repo, "commit", "-qm", "Meanwhile");
  expect(await box.json(["sync", "job"])).toMatchObject({ outcome: "rebased", divergence: { headMoved: true } });
  expect((await box.json(["land", "job"], { code: 3 })).error.code).toBe("needs_confirmation");
  await box.json(["land", "job", "--yes"]);
  expect(read(box.repo, "new.txt")).toBe("new\n");
  expect((await box.json(["worktree", "sweep", "--dry-run"])).worktrees).toMatchObject([
    { nominated: "already merged" },
  ]);
  expect(await box.json(["archive", "job"])).toMatchObject({ reclaimed: true, reasons: [] });
  expect([existsSync(worktree.path), (await box.json(["ls"])).sessions]).toEqual([false, []]);
  const { stdout, stderr } = await box.bridge(["send", "job", "cat .env"]);
  expect([stdout, stderr]).toEqual(["KEY\n", expect.stringContaining("Reopened the checkout")]);
});

test("restore and split bring back an entry's files, and append nothing to the conversation", async () => {
  const box = sandbox();
  const { session, leaf, worktree } = await box.shell("echo one > a.txt");
  await box.json(["send", session, "echo two > a.txt; touch later"]);
  const entries = await box.entries(session);
  expect((await box.json(["diff", session, "--at", leaf])).files.map(({ path }) => path)).toEqual(["a.txt", "later"]);
  expect((await box.bridge(["restore", session, leaf])).stderr).toMatch(/overwrite +a.txt\n +delete +later/);
  await box.json(["restore", session, leaf, "--yes"]);
  expect((await box.json(["status", session, "--at", leaf])).divergence.state).toBe("aligned");
  expect((await box.json(["restore", session, "--undo", "--yes"])).divergence.state).toBe("aligned");

  const copy = await box.json(["split", session, leaf]);
  expect([copy.divergence.state, read(copy.worktree.path, "a.txt"), read(worktree.path, "a.txt")]).toEqual([
    "aligned",
    "one\n",
    "two\n",
  ]);
  const said = (list) => list.map(({ kind, text, stamp }) => ({ kind, text, stamp }));
  expect(said(await box.entries(copy.session))).toEqual(
    said(entries.slice(0, entries.findIndex(({ id }) => id === leaf) + 1)),
  );
  expect((await box.json(["diff", session, "--against", copy.session])).files[0].patch).toContain("-one\n+two\n");
  expect(await box.entries(session)).toEqual(entries);
});

test("while another session in the worktree is in a turn, restoring and reclaiming are refused", async () => {
  const box = sandbox();
  const { session, leaf } = await box.shell("true");
  await box.shell("sleep 60", "--worktree", session, "--detach", "--name", "busy");
  expect((await box.json(["restore", session, leaf, "--yes"], { code: 3 })).error.message).toBe("busy is in a turn.");
  expect((await box.json(["worktree", "reclaim", session], { code: 3 })).reasons).toContain(
    "the session busy is in a turn",
  );
});

test("an idle provider does not keep a checkout, but a server that a command left running does", async () => {
  const box = sandbox();
  const { session } = await box.json(["run", "--provider", "scripted", steps()]);
  const { text } = await box.json(["send", session, "--provider", "shell", "sleep 60 >/dev/null 2>&1 & echo $!"]);
  const { reasons } = await box.json(["worktree", "reclaim", session], { code: 3 });
  expect(reasons).toEqual([`sleep (pid ${Number(text)}) is working inside`]);
  process.kill(Number(text));
  await eventually(() => !isAlive(Number(text)));
  expect((await box.json(["worktree", "reclaim", session])).reclaimed).toBe(true);
});

test("setup waits for trust, streams, fails its turn once, and a check goes stale", async () => {
  const settings = '\uFEFFsetup = "echo on $BRIDGE_PORT; test -e ready"\r\n\r\ncheck = "test -e ready"\r\n';
  const box = sandbox({ files: { "bridge.toml": settings } });
  expect((await box.bridge(["run", "--provider", "shell", "true"])).stderr).toContain("bridge trust");
  expect((await box.json(["check", "last"], { code: 3 })).error.hint).toContain("bridge trust");
  expect((await box.bridge(["trust"])).stdout).toContain("test -e ready");
  expect((await box.json(["send", "last", "touch ready"], { code: 1 })).failure.message).toContain("on 20000");
  expect(await box.bridge(["send", "last", "touch ready"])).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("on 20000"),
  });
  expect(await box.json(["check", "last"])).toMatchObject({ passed: true, stale: false });
  expect((await box.bridge(["exec", "last", "--", "sh", "-c", "rm ready; exit $((BRIDGE_PORT / 1000))"])).code).toBe(
    20,
  );
  expect((await box.json(["status", "last"])).check).toMatchObject({ passed: true, stale: true });
});

test("a setup that the daemon's death cuts short is ended, and runs again", async () => {
  const box = sandbox();
  box.configure(`[repos."${box.repo}"]\nsetup = "test -e pid || { echo $$ > pid; sleep 60; }; touch done"`);
  const { worktree } = await box.shell("true", "--detach");
  const pid = await eventually(() => existsSync(join(worktree.path, "pid")) && Number(read(worktree.path, "pid")));
  await box.killDaemon();
  await eventually(() => !isAlive(pid));
  expect((await box.json(["send", "last", "ls done"])).text).toBe("done\n");
});

test("a command that arrives during a reclaim waits, and finds the checkout reopened and set up", async () => {
  const box = sandbox({ files: { ".gitignore": "node_modules\n" } });
  const teardown = "touch ~/tearing; until test -e ~/go; do sleep 0.05; done";
  box.configure(`[repos."${box.repo}"]\nsetup = "mkdir -p node_modules"\nteardown = "${teardown}"`);
  const { session, worktree } = await box.shell("true");
  const reclaiming = box.api("worktrees/reclaim", { worktree: session });
  await eventually(() => existsSync(join(box.root, "tearing")));
  const entering = box.api("worktrees/enter", { worktree: session });
  await box.api("worktrees/get", { worktree: session });
  writeFiles(box.root, { go: "" });
  expect((await reclaiming).reclaimed).toBe(true);
  await entering;
  expect(existsSync(join(worktree.path, "node_modules"))).toBe(true);
});

test("a value that is empty or too small is named in plain words", async () => {
  const box = sandbox();
  const problem = async (...args) => (await box.json(args, { code: 2 })).error.message;
  expect(await problem("commit", "last", "-m", "")).toBe("message must not be empty.");
  expect(await problem("rewind", "last", "0")).toBe("turns must be more than 0.");
});

test("discard asks first, and the commands that it prints bring the work back", async () => {
  const box = sandbox();
  const { worktree } = await box.shell("echo precious > new");
  await box.json(["worktree", "discard", "last"], { code: 3 });
  const { rescueRef } = await box.json(["worktree", "discard", "last", "--yes"]);
  expect(existsSync(worktree.path)).toBe(false);
  expect(await box.bridge(["worktree", "discard", "last"])).toMatchObject({ code: 0, stderr: "" });
  const opened = await box.bridge(["open", "last"], { env: { VISUAL: `git restore --source=${rescueRef} --` } });
  expect([opened.code, read(worktree.path, "new")]).toEqual([0, "precious\n"]);
  expect((await box.bridge(["worktree", "path", worktree.id.slice(0, 6)])).stdout).toBe(`${worktree.path}\n`);
  expect(await box.api("files/find", { session: "last", query: "nw" })).toEqual({ paths: ["new"] });
});

test("the user's untracked agent settings are in a task's worktree, and in none of its diffs or commits", async () => {
  const box = sandbox();
  const settings = { "CLAUDE.local.md": "mine", ".claude/settings.local.json": "{}", ".claude/skills/x/SKILL.md": "x" };
  writeFiles(box.repo, { ...settings, ".claude/worktrees/other/file": "" });
  const { text } = await box.shell("touch new; find .claude CLAUDE* -type f | sort");
  expect(text.trim().split("\n").sort()).toEqual(Object.keys(settings).sort());
  expect((await box.json(["diff", "last"])).files.map(({ path }) => path)).toEqual(["new"]);
  const { commit } = await box.json(["commit", "last", "-m", "x"]);
  expect(box.git(box.repo, "show", "--format=", "--name-only", commit)).toBe("new");
});

test("a task says that it starts without the user's uncommitted changes", async () => {
  const box = sandbox();
  writeFiles(box.repo, { "a.txt": "mine\n" });
  const { stderr } = await box.bridge(["run", "--provider", "shell", "--detach", "true"]);
  expect(stderr).toContain("has uncommitted changes. The task starts without them.");
});
