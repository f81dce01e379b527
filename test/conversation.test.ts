import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sandbox } from "./support/fixtures.ts";
import { eventually } from "./support/sandbox.ts";

test("forking reverts no file, says which one differs, and forking forward is aligned again", async () => {
  const box = sandbox();
  const first = await box.shell("echo one > a.txt; echo done");
  expect(first).toMatchObject({ state: "completed", text: "done\n", continued: "fresh", divergence: null });
  expect(first.worktree).toMatchObject({ state: "present", branch: `bridge/${first.slug}` });
  const second = await box.json(["send", "last", "echo two > a.txt"]);
  expect(second.divergence.state).toBe("aligned");

  const back = await box.json(["fork", first.slug, first.leaf.slice(0, 8)]);
  expect(readFileSync(join(first.worktree.path, "a.txt"), "utf8")).toBe("two\n");
  expect(readFileSync(join(box.repo, "a.txt"), "utf8")).toBe("a\n");
  expect(back.divergence).toEqual({
    state: "diverged",
    headMoved: false,
    paths: [{ path: "a.txt", change: "modified" }],
  });
  expect((await box.json(["fork", "last", second.leaf])).divergence.state).toBe("aligned");
  expect((await box.json(["status", "last", "--at", first.leaf])).divergence.state).toBe("diverged");
});

test("a turn that would cover a divergence tells the user first", async () => {
  const box = sandbox();
  const { worktree } = await box.shell("true");
  writeFileSync(join(worktree.path, "by hand.txt"), "x");
  const { stdout, stderr } = await box.bridge(["send", "last", "true", "--json"]);
  expect(JSON.parse(stdout).divergence.paths).toEqual([{ path: "by hand.txt", change: "added" }]);
  expect(stderr).toMatch(/diverged[\s\S]*by hand\.txt/);
  expect((await box.bridge(["events", "--json"])).stdout).toContain('"turn.diverged"');
});

test("rewind steps back whole turns, loses no branch, and keeps abandoned text out of the context", async () => {
  const box = sandbox();
  const first = await box.shell("echo kept");
  await box.json(["send", "last", "echo abandoned"]);
  const { stdout } = await box.bridge(["rewind", "last"]);
  expect(stdout).toContain("No file was changed");
  await box.json(["send", "last", "echo instead"]);

  const said = async (...flags) =>
    (await box.json(["log", "last", ...flags])).entries
      .filter((e) => e.kind === "assistant.message")
      .map((e) => e.text);
  expect(await said()).toEqual(["kept\n", "instead\n"]);
  expect(await said("--all")).toEqual(["kept\n", "abandoned\n", "instead\n"]);
  expect(await said("--limit", "2")).toEqual(["instead\n"]);
  expect(await said("--before", first.leaf)).toEqual(["kept\n"]);
  const { text } = await box.json(["context", "last"]);
  expect(text).toMatch(/kept[\s\S]*instead/);
  expect(text).not.toContain("abandoned");
  const { conversation } = await box.json(["tree", "last"]);
  expect(conversation.branches.map((b) => [b.label, b.active])).toEqual([
    ["echo kept", true],
    ["echo abandoned", false],
    ["echo instead", true],
  ]);

  expect((await box.json(["rewind", "last", "3"], { code: 3 })).error.message).toContain("2 turns");
  expect(await box.json(["rewind", "last", "2"])).toMatchObject({ leaf: null, divergence: { state: "unknown" } });
});

test("fork and rewind are refused during a turn", async () => {
  const box = sandbox();
  const { leaf } = await box.shell("sleep 60", "--detach");
  expect((await box.json(["rewind", "last"], { code: 3 })).error.code).toBe("busy");
  expect((await box.json(["fork", "last", leaf], { code: 3 })).error.hint).toContain("bridge stop");
});

test("followers get every event once and in order across a restart", async () => {
  const box = sandbox();
  await box.shell("echo before");
  const follower = box.start(["events", "--follow", "--json"]);
  await eventually(() => follower.output.stdout.includes("turn.ended"));
  await box.killDaemon();
  await box.json(["send", "last", "echo after"]);
  const all = (await box.bridge(["events", "--json"])).stdout;
  await eventually(() => follower.output.stdout.length >= all.length);
  expect(follower.output.stdout).toBe(all);
  const sequence = all
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line).seq);
  expect(sequence).toEqual(sequence.map((_, index) => index + 1));
  expect(JSON.parse((await box.bridge(["events", "--json", "--after", "99999"])).stdout).type).toBe("reload");
});

test("attach follows live, and Ctrl-C there only detaches", async () => {
  const box = sandbox();
  await box.shell("echo early; sleep 60", "--detach");
  const attached = box.start(["attach", "last"]);
  await eventually(() => /^early$/m.test(attached.output.stdout));
  expect(attached.output.stderr).toContain("aligned");
  attached.child.kill("SIGINT");
  expect((await attached.done).code).toBe(0);
  expect((await box.json(["status", "last"])).state).toBe("running");
});

test("terminal escapes from an agent are shown, not obeyed", async () => {
  const box = sandbox();
  const hostile = String.raw`printf 'a\033]0;title\007\033[2J\302\233b\rc'`;
  const outputs = [await box.bridge(["run", "--provider", "shell", hostile]), await box.bridge(["log", "last"])];
  for (const { stdout } of outputs) expect(stdout).toContain("a␛]0;title␇␛[2J\\u009bb␍c");
  expect((await box.bridge(["log", "last", "--json"])).stdout).not.toMatch(/[^\P{Cc}\n]/u);
});
