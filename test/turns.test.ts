import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sandbox } from "./support/fixtures.ts";
import { eventually, isAlive, steps, writeFiles } from "./support/sandbox.ts";

const scripted = ["run", "--provider", "scripted"];
const linesOf = (file) => (existsSync(file) ? readFileSync(file, "utf8").trim().split("\n").map(JSON.parse) : []);

test("a provider that prints garbage, hangs at start or exits mid-turn fails only its own turn", async () => {
  const box = sandbox({ config: "provider_start_seconds = 5" });
  const bystander = await box.json([...scripted, steps({ print: "not json" }, { say: "fine" })]);
  expect(bystander.text).toBe("fine");
  const [died, hung] = await Promise.all([
    box.json([...scripted, steps({ say: "half" }, { stderr: "out of cheese" }, { exit: 7 })], { code: 1 }),
    box.json([...scripted, "hi"], { code: 1, env: { AGENT_START: "hang" } }),
  ]);
  expect(died).toMatchObject({ state: "failed", text: "half", failure: { kind: "provider" } });
  expect(died.failure.message).toMatch(/code 7[\s\S]*out of cheese/);
  expect(hung.failure.message).toContain("did not start within 5 s");
  expect((await box.json(["send", died.session, "hi"])).continued).toBe("projected");
  expect((await box.json(["send", bystander.session, "hi"])).continued).toBe("live");
});

test("an idle provider is ended with all that it started, and resumes, or is projected if it has forgotten", async () => {
  const box = sandbox({ config: "provider_idle_seconds = 0" });
  const { text } = await box.json([...scripted, steps({ orphan: 0 })]);
  await eventually(() => !isAlive(Number(text)));
  expect((await box.json(["send", "last", "hi"])).continued).toBe("resumed");
  expect((await box.json(["send", "last", "hi"], { env: { AGENT_START: "forgetful" } })).continued).toBe("projected");
});

test("end closes a session's processes and keeps its work, and send revives it", async () => {
  const box = sandbox();
  const { text, worktree, leaf } = await box.shell("echo work > new.txt; (setsid sleep 600 & echo $!)");
  expect(isAlive(Number(text))).toBe(true);
  expect(await box.json(["end", "last"])).toMatchObject({ state: "ended", leaf });
  expect(isAlive(Number(text))).toBe(false);
  expect(existsSync(join(worktree.path, "new.txt"))).toBe(true);
  expect((await box.json(["send", "last", "cat new.txt"])).text).toBe("work\n");
  expect((await box.json(["ls"])).sessions).toMatchObject([{ group: "review", changes: { files: 1, added: 1 } }]);
});

test("a timeout and Ctrl-C both stop a turn, even one whose provider ignores the cancel", async () => {
  const box = sandbox();
  expect((await box.json([...scripted, "--timeout", "1", steps({ deaf: 0 })], { code: 1 })).state).toBe("interrupted");
  const running = box.start(["send", "last", "--provider", "shell", "echo going; sleep 60"]);
  await eventually(() => running.output.stdout.includes("going"));
  running.child.kill("SIGINT");
  expect(await running.done).toMatchObject({ code: 1, stderr: expect.stringContaining("was stopped") });
  expect(await box.json(["status", "last"])).toMatchObject({ state: "idle", provider: "scripted" });
});

test("a command that prints 1 GB leaves its start and end in one entry, and memory flat", async () => {
  const box = sandbox();
  const { text } = await box.shell("echo first; head -c 1000000000 /dev/zero | tr '\\0' x; echo last");
  expect(text).toMatch(/^first\nx+\n\[… \d{9} bytes cut …\]\nx+last\n$/);
  expect(Buffer.byteLength(text)).toBeLessThanOrEqual(2 ** 20);
  const peakKiB = /VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${box.daemon.pid}/status`, "utf8"))[1];
  expect(Number(peakKiB)).toBeLessThan(300 * 1024);
});

test("the queue runs in order, lets --now through, and pauses after a stop or a failure", async () => {
  const box = sandbox();
  const { session } = await box.shell("sleep 60", "--detach");
  const queue = (command) => box.json(["send", session, "--detach", command]);
  const waiting = async () => (await box.json(["queue", session])).queue.map(({ text, held }) => [text, held]);
  for (const command of ["echo dropped", "false", "sleep 2"]) expect((await queue(command)).state).toBe("queued");
  await box.json(["queue", session, "rm", "1"]);
  await box.json(["send", session, "--now", "echo urgent"]);
  await eventually(async () => (await waiting()).join() === "sleep 2,true");
  expect((await box.json(["ls"])).sessions).toMatchObject([
    { group: "needs_you", action: "The command exited with code 1." },
  ]);

  await queue("sleep 61");
  await queue("echo later");
  expect((await box.json(["stop", session])).notices).toEqual([expect.stringContaining("2 messages paused")]);
  await box.json(["queue", session, "resume"]);
  expect((await box.json(["wait", session])).text).toBe("later\n");
  const messages = (await box.entries(session)).filter(({ kind }) => kind === "user.message").map(({ text }) => text);
  expect(messages).toEqual(["sleep 60", "echo urgent", "false", "sleep 61", "sleep 2", "echo later"]);
});

test("an @word that names no readable file is only text", async () => {
  const box = sandbox();
  const { session } = await box.shell("ln -s loop loop");
  const prompt = `@a.txt/under @loop @${"x".repeat(300)} @someone @src @a.txt`;
  expect((await box.json(["send", session, "--provider", "scripted", prompt])).state).toBe("completed");
  const { data } = (await box.entries(session)).findLast(({ kind }) => kind === "user.message");
  expect(data.attachments.map(({ name }) => name)).toEqual(["a.txt"]);
});

test("a plan is shown with its text, even when the request to accept it comes first", async () => {
  const box = sandbox();
  const ask = { kind: "switch_mode", overtaken: { rawInput: { plan: "1. Add the table" } } };
  const { session } = await box.json([...scripted, "--detach", steps({ ask })]);
  expect(await box.nextApproval(session)).toMatchObject({ kind: "plan", detail: "1. Add the table" });
});

test("`edits` allows only ordinary files that really are inside the worktree", async () => {
  const box = sandbox();
  const { worktree, session } = await box.json([...scripted, "--permissions", "edits", "hi"]);
  symlinkSync(box.repo, join(worktree.path, "out"));
  symlinkSync(join(box.root, "absent"), join(worktree.path, "dangling"));
  writeFiles(worktree.path, { "shared/claude/settings.json": "{}", "shared/codex.toml": "", ".codex/kept": "" });
  symlinkSync("shared/claude", join(worktree.path, ".claude"));
  symlinkSync("../shared/codex.toml", join(worktree.path, ".codex/config.toml"));
  const linked = [".claude/settings.json", "shared/claude/new.json", ".codex/config.toml", "shared/codex.toml"];
  const allowed = ["a.txt", "shared/claude.md", join(worktree.path, "new/deep/file.txt")];
  const denied = ["../x", "out/a.txt", "out/../x", "dangling", ".git", "src/.Claude/settings.json", "bridge.toml"];
  denied.push(".husky/pre-commit", ...linked);
  const edit = (...paths) => ({ ask: { kind: "edit", locations: paths.map((path) => ({ path })) } });
  const prompt = steps(...[...allowed, ...denied].map((path) => edit(path)), edit(), edit("a.txt", "../x"));
  const { text } = await box.json(["send", session, "--unattended", prompt]);
  expect(text.split(/\s+/).filter(Boolean)).toEqual([
    ...allowed.map(() => "allow_once"),
    ...[...denied, 1, 2].map(() => "reject_once"),
  ]);
});

test("with no terminal, run waits and says which command answers; a new rule also frees those already waiting", async () => {
  const box = sandbox();
  const prompt = steps({ ask: { kind: "execute", rawInput: { command: "npm test -- a" } } });
  const runs = [box.start([...scripted, prompt]), box.start([...scripted, prompt])];
  const [id] = await Promise.all(
    runs.map(({ output }) => eventually(() => /bridge approve (\w+)/.exec(output.stderr)?.[1])),
  );
  expect((await box.json(["approve", id, "--always", "npm run"], { code: 2 })).error.message).toContain(
    "would not allow",
  );
  expect((await box.json(["approve", id, "--always"])).rules).toMatchObject([
    { prefix: "npm test", repository: box.repo },
  ]);
  for (const { done } of runs) expect(await done).toMatchObject({ code: 0, stdout: "allow_once \n" });
  const elsewhere = box.makeRepository(join(box.root, "elsewhere"), { "a.txt": "" });
  expect((await box.json([...scripted, "--repo", elsewhere, "--unattended", prompt])).text).toBe("reject_once ");
});

test("the notify command hears once when a session waits, finishes or fails, across a restart", async () => {
  const box = sandbox({ config: `notify = ["sh", "-c", 'cat >> "$HOME/heard"']` });
  const heard = () => linesOf(join(box.root, "heard")).map(({ event, text }) => `${event}: ${text}`);
  await box.json([...scripted, "--detach", steps({ ask: { kind: "execute", rawInput: { command: "make" } } })]);
  await box.json(["approve", (await box.nextApproval()).id]);
  await eventually(() => heard().length === 2);
  await box.killDaemon();
  await box.json(["send", "last", "--provider", "shell", "exit 3"], { code: 1 });
  await eventually(() => heard().length >= 3);
  expect(heard()).toEqual(["waiting: make", "finished: allow_once", "failed: The command exited with code 3."]);
});

test("several providers start sibling tasks from one commit, in the subfolder that the user ran from", async () => {
  const box = sandbox();
  const args = ["run", "--provider", "shell", "--provider", "shell", "git rev-parse HEAD --show-prefix"];
  const { turns } = await box.json(args, { cwd: join(box.repo, "src") });
  expect(turns.map(({ text }) => text)).toEqual(Array(2).fill(`${box.git(box.repo, "rev-parse", "HEAD")}\nsrc/\n`));
  expect(turns[0].worktree.path).not.toBe(turns[1].worktree.path);
  const shared = await box.shell("pwd", "--worktree", turns[0].worktree.id);
  expect(shared).toMatchObject({ worktree: turns[0].worktree, divergence: null });
});
