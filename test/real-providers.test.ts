import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { sandboxWithProviders } from "./support/fixtures.ts";
import { tools } from "./support/real-providers.ts";
import { eventually, isAlive } from "./support/sandbox.ts";

const slow = { timeout: 240_000 };
const read = (turn, file) => readFileSync(join(turn.worktree.path, file), "utf8");

describe.each(Object.entries(tools))("the real %s", (provider, use) => {
  test("asks, edits, runs, is stopped, resumes after a restart and never hears an abandoned branch", slow, async () => {
    const { box, model } = await sandboxWithProviders();
    const task = model.script(use.write("made.txt", "made\n"), use.command("cat made.txt | tee ran.txt"), {
      text: "Both done.",
    });
    const started = await box.json(["run", "--provider", provider, "--detach", `Remember heron. ${task}`]);
    const { session } = started;

    const edit = await box.nextApproval(session);
    expect(edit.writes).toEqual([join(started.worktree.path, "made.txt")]);
    expect(existsSync(edit.writes[0])).toBe(false);
    expect((await box.json(["ls"])).sessions[0]).toMatchObject({ state: "waiting", group: "needs_you" });
    await box.json(["approve", edit.id.slice(0, 6)]);
    const command = await box.nextApproval(session);
    expect(command.command).toBe("cat made.txt | tee ran.txt");
    await box.json(["approve", command.id]);
    const first = await box.json(["wait", session]);
    expect(first).toMatchObject({ state: "completed", continued: "fresh", text: "Both done." });
    expect(read(first, "ran.txt")).toBe("made\n");
    const calls = provider === "opencode" ? 1 : 3;
    expect(first.usage).toMatchObject({
      inputTokens: 1000 * calls,
      cachedTokens: 200 * calls,
      outputTokens: 50 * calls,
    });
    expect(first.usage.costUsd === null).toBe(provider === "codex" || provider === "gemini");
    const entries = await box.entries(session);
    const tool = ["tool.call", "approval.requested", "approval.resolved", "tool.result"];
    expect(entries.map((entry) => entry.kind)).toEqual([
      "user.message",
      ...tool,
      ...tool,
      "assistant.message",
      "turn.ended",
    ]);
    expect(entries.findLast((entry) => entry.kind === "tool.result").text).toContain("made");
    expect((await box.json(["status", session])).divergence.state).toBe("aligned");

    await box.json(["set", session, "--permissions", "all"]);
    const endless = model.script(use.command("sh -c 'echo $$ > pid.txt; exec sleep 300'"));
    await box.json(["send", session, "--detach", `Remember otter. ${endless}`]);
    const pid = await eventually(
      () => existsSync(join(first.worktree.path, "pid.txt")) && Number(read(first, "pid.txt")),
    );
    await box.json(["stop", session]);
    expect(await box.json(["wait", session], { code: 1 })).toMatchObject({ state: "interrupted", continued: "live" });
    await eventually(() => !isAlive(pid), 10_000);
    expect((await box.entries(session)).findLast((entry) => entry.kind === "tool.result").data.status).toBe(
      "interrupted",
    );

    await box.json(["set", session, "--permissions", "ask"]);
    await box.json(["daemon", "stop"]);
    const again = model.script(use.write("second.txt", "2\n"), { text: "Back." });
    await box.json(["send", session, "--detach", again]);
    await box.json(["approve", (await box.nextApproval(session)).id]);
    const resumed = await box.json(["wait", session]);
    expect(resumed).toMatchObject({ continued: "resumed", text: "Back." });
    expect(model.lastSaw(again)).toMatch(/heron[\s\S]*otter/);
    // Two model calls against three: a running total must not be charged twice.
    if (first.usage.costUsd) expect(resumed.usage.costUsd).toSatisfy((cost) => cost > 0 && cost < first.usage.costUsd);

    await box.json(["fork", session, first.leaf]);
    const before = model.requests.length;
    const branch = model.script({ text: "A new branch." });
    expect(await box.json(["send", session, branch])).toMatchObject({
      continued: "projected",
      text: "A new branch.",
    });
    expect(model.lastSaw(branch)).toContain("heron");
    expect(model.requests.slice(before).join()).not.toContain("otter");
    for (const { stamp } of await box.entries(session, { all: true })) expect(model.saw(stamp.dirty)).toEqual([]);
  });
});

test("a command of Claude's own subagent asks, and is on record", slow, async () => {
  const { box, model } = await sandboxWithProviders();
  const prompt = model.script(tools.claude.command("touch inner.txt"), { text: "Inner done." });
  const subagent = { tool: "Agent", input: { description: "Help", prompt, subagent_type: "general-purpose" } };
  const turn = await box.json(["run", "--provider", "claude", "--detach", model.script(subagent, { text: "Sent." })]);
  const { id, command } = await box.nextApproval(turn.session);
  expect([command, existsSync(join(turn.worktree.path, "inner.txt"))]).toEqual(["touch inner.txt", false]);
  await box.json(["approve", id]);
  await eventually(() => existsSync(join(turn.worktree.path, "inner.txt")));
  expect(await box.entries(turn.session)).toContainEqual(expect.objectContaining({ kind: "tool.call", text: command }));
});

test("a command of Codex's own subagent asks, and the record says that its end went unreported", slow, async () => {
  const { box, model } = await sandboxWithProviders();
  const message = model.script(tools.codex.command("touch inner.txt"), { text: "Inner done." });
  const wait = tools.codex.command("until test -e inner.txt; do sleep 0.1; done");
  const script = model.script({ tool: "spawn_agent", namespace: "multi_agent_v1", input: { message } }, wait);
  const { session } = await box.json(["run", "--provider", "codex", "--permissions", "all", script]);
  const entries = await box.entries(session);
  expect(entries).toContainEqual(expect.objectContaining({ kind: "approval.requested", text: "touch inner.txt" }));
  expect(entries.findLast(({ kind }) => kind === "tool.result").text).toContain("did not report");
});

test("OpenCode never waits on a subagent that Bridge cannot hear", slow, async () => {
  const { box, model } = await sandboxWithProviders();
  const script = model.script({ text: "Hello." });
  const { session } = await box.json(["run", "--provider", "opencode", script]);
  const offered = JSON.parse(model.lastSaw(script)).tools.map(({ name }) => name);
  expect(["bridge_delegate", "task"].map((name) => offered.includes(name))).toEqual([true, false]);
  const review = `/review ${model.script(tools.opencode.command("git diff"))}`;
  expect((await box.json(["send", session, review], { code: 1 })).failure.message).toContain("started a subagent");
});
