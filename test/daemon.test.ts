import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sandbox } from "./support/fixtures.ts";
import { eventually, isAlive, steps, writeFiles } from "./support/sandbox.ts";

test("commands that race to start a daemon all find the same one, and a second is refused", async () => {
  const box = sandbox();
  expect(await box.json(["daemon", "status"])).toEqual({ running: false, pid: null, url: null });
  const started = await Promise.all([1, 2, 3].map(() => box.json(["daemon", "start"])));
  expect(new Set(started.map(({ pid }) => pid))).toEqual(new Set([box.daemon.pid]));
  expect([box.home, join(box.home, "daemon.json")].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
  expect((await box.json(["daemon", "start", "--foreground"], { code: 3 })).error.hint).toContain("daemon stop");
  await box.json(["daemon", "stop"]);
  expect(isAlive(started[0].pid)).toBe(false);
  expect((await box.json(["daemon", "stop"])).running).toBe(false);
});

test("kill -9 mid-turn loses no message or streamed text, leaves no process, and the next send works", async () => {
  const box = sandbox();
  const prompt = steps({ orphan: 0 }, { ask: { kind: "execute", rawInput: { command: "x" } } });
  const { session } = await box.json(["run", "--provider", "scripted", "--detach", prompt]);
  const approval = await box.nextApproval(session);
  await box.json(["send", session, "--detach", "queued behind it"]);
  const streaming = await box.shell("echo $$; sleep 60", "--detach");
  const draft = () => readFileSync(join(box.home, "bridge.db-wal"), "latin1").match(/assistant\.message(\d+)\n/)?.[1];
  const shell = Number(await eventually(draft));
  const orphan = Number((await box.entries(session))[1].text);
  await box.killDaemon();

  expect(await box.json(["wait", streaming.session], { code: 1 })).toMatchObject({
    state: "interrupted",
    text: `${shell}\n`,
  });
  expect((await box.entries(streaming.session))[1]).toMatchObject({ data: { partial: true }, stamp: null });
  expect([shell, orphan].filter(isAlive)).toEqual([]);
  expect((await box.json(["approve", approval.id], { code: 3 })).error.message).toContain("expired");
  expect(await box.json(["status", session])).toMatchObject({ state: "idle", divergence: { state: "unknown" } });
  expect((await box.entries(session))[0].text).toBe(prompt);
  expect((await box.json(["queue", session])).queue).toMatchObject([{ text: "queued behind it", held: true }]);
  for (const _ of [1, 2]) await box.json(["stop", session]);
  expect(await box.json(["send", session, "again"])).toMatchObject({ state: "completed", continued: "projected" });
});

test("each turn sees only its own caller's environment, and none of it is stored", async () => {
  const box = sandbox();
  await box.json(["daemon", "start"], { env: { SECRET: "of-the-starter" } });
  const ask = async (command, env) => (await box.json([...command, steps({ env: "SECRET" })], { env })).text;
  expect(await ask(["run", "--provider", "scripted"], {})).toBe("unset");
  expect(await ask(["send", "last"], { SECRET: "first" })).toBe("first");
  expect(await ask(["send", "last"], { SECRET: "second" })).toBe("second");
  expect(await ask(["send", "last"], {})).toBe("unset");
  const hooked = { GIT_DIR: "/nowhere", KEY: "never-printed" };
  expect((await box.json(["run", "--provider", "shell", "git status -s; echo $GIT_DIR"], { env: hooked })).text).toBe(
    "\n",
  );
  for (const file of ["bridge.db", "bridge.db-wal", "bridge.log"]) {
    expect(readFileSync(join(box.home, file), "latin1")).not.toMatch(/never-printed|of-the-starter/);
  }
});

test("a newer executable replaces an idle daemon, and leaves a busy one alone", async () => {
  const box = sandbox();
  await box.shell("sleep 60", "--detach");
  const old = { ...box.daemon, builtAt: 1 };
  writeFileSync(join(box.home, "daemon.json"), JSON.stringify(old));
  expect((await box.bridge(["stop", "last"])).stderr).toContain("older build");
  expect(box.daemon.pid).toBe(old.pid);

  box.configure(
    `[repos."${box.repo}"]\ncheck = "touch $HOME/checking; while [ -e $HOME/checking ]; do sleep 0.1; done"`,
  );
  const checking = box.api("files/check", { session: "last" });
  await eventually(() => existsSync(join(box.root, "checking")));
  expect((await box.bridge(["ls"])).stderr).toContain("older build");
  rmSync(join(box.root, "checking"));
  await checking;
  await box.json(["ls"]);
  expect(box.daemon.pid).not.toBe(old.pid);
});

test("bad input gets its exit code, its cause and the next step, and leaves nothing half-made", async () => {
  const box = sandbox();
  const fails = async (args, code, cause, next, options = {}) => {
    const { error } = await box.json(args, { code, ...options });
    expect(error.message).toMatch(cause);
    expect(error.hint).toMatch(next);
  };
  const shell = ["run", "--provider", "shell"];
  await fails(["status", "nope"], 2, /No session matches "nope"/, /bridge ls/);
  await fails(["status", "last"], 2, /no session/, /bridge run/);
  await fails(["rnu"], 2, /Unknown command 'rnu'.*run/, /--help/);
  await fails(["log", "x", "--limit", "many"], 2, /whole number/, /log --help/);
  await fails(["run", "hi"], 3, /claude is not installed/, /providers install claude/, { env: { PATH: "/nowhere" } });
  await fails(["run", "--provider", "constructor", "hi"], 2, /no provider/, /claude, codex/);
  await fails([...shell, " "], 2, /empty/, /Say what/);
  await fails([...shell, "-"], 3, /1 MiB/, /--attach/, { input: "x".repeat(2 ** 20 + 1) });
  await fails([...shell, "--plan", "true"], 2, /no plan mode/, /--plan/);
  await fails([...shell, "--attach", "absent.png", "true"], 2, /absent.png/, /--attach/);
  await fails([...shell, "true"], 3, /not in a git repository/, /--here/, { cwd: box.root });
  expect(await box.json(["ls", "--all"])).toEqual({ sessions: [] });
  expect(box.git(box.repo, "branch", "--list", "bridge/*")).toBe("");

  const other = box.makeRepository(join(box.root, "other"), { "a.txt": "a" });
  const { session } = await box.shell("true", "--here", "--name", "twin");
  await box.shell("true", "--here", "--name", "twin", "--repo", other);
  expect((await box.json(["status", "twin"])).session).toBe(session);
  expect((await box.json(["status", "last"])).session).toBe(session);
  await fails(["status", "twin"], 2, /more than one session/, /more of the id/, { cwd: box.root });

  writeFileSync(join(box.home, "config.toml"), "port = 0\n\ndefault_permissions = ask\n");
  await fails(["ls"], 2, /config\.toml, line 3/, /Correct/);
  await box.json(["stop", session]);
  await box.json(["daemon", "stop"]);
  await fails(["ls"], 2, /config\.toml, line 3/, /Correct/);
  expect((await box.json(["doctor"], { code: 1 })).checks.filter(({ ok }) => !ok)).toMatchObject([
    { name: "settings" },
  ]);
});

test("an older Node is refused by name, before a daemon starts on it", async () => {
  const box = sandbox();
  writeFiles(box.root, { "old.cjs": 'Object.defineProperty(process.versions, "node", { value: "22.1.0" });' });
  const { error } = await box.json(["ls"], { env: { NODE_OPTIONS: `--require ${box.root}/old.cjs` }, code: 3 });
  expect(error.message).toBe("Bridge needs Node 26 or later, and this is 22.1.0.");
  expect(existsSync(join(box.home, "daemon.json"))).toBe(false);
});
