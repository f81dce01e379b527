import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sandbox } from "./support/fixtures.ts";
import { eventually, steps } from "./support/sandbox.ts";

/** A task whose orchestrator is the provider `scripted`, or `shell`. */
async function task(provider, { policy = "", files = undefined, flags = [] } = {}) {
  const box = sandbox({ files });
  box.configure(`[policy]\n${policy}`);
  box.env.AGENT_LOG = join(box.root, "prompts");
  const { session, worktree, leaf } = await box.json(["run", "--provider", provider, ...flags, "true"]);
  const workers = async () => (await box.api("workers/list", { session })).workers;
  return {
    ...{ box, session, leaf, workers, dir: worktree.path },
    delegate: (prompt, ...scope) => box.api("workers/delegate", { session, prompt, scope, provider: "shell" }),
    reach: (...states) => eventually(async () => (await workers()).map(({ state }) => state).join() === states.join()),
    results: async (all = false) =>
      (await box.entries(session, { all })).filter(({ kind }) => kind === "worker.result"),
    tool: async (...calls) => (await box.json(["send", session, steps(...calls.map((tool) => ({ tool })))])).text,
    prompts: () => readFileSync(box.env.AGENT_LOG, "utf8"),
    /** A command that runs until the test lets it go. */
    gate: (name) => `until [ -e ${box.root}/${name} ]; do sleep 0.05; done`,
    open: (name) => writeFileSync(join(box.root, name), ""),
  };
}

test("overlapping writers queue and name their blocker, and each starts from the task's files as they are then", async () => {
  const { box, session, dir, delegate, reach, workers } = await task("shell");
  writeFileSync(join(dir, "src/b.txt"), "uncommitted\n");
  const first = await box.json([
    "delegate",
    session,
    "echo one >> src/b.txt",
    "--provider",
    "shell",
    "--scope",
    "src/**",
  ]);
  const second = await delegate("echo two >> src/b.txt", "src/b.txt");
  const apart = await delegate("echo x > a.txt", "a.txt");
  expect([first, second, apart].map(({ decision }) => decision)).toEqual(["start", "queue", "start"]);
  expect(second.reason).toContain(first.worker);
  await reach("done", "queued", "done");
  expect(readFileSync(join(dir, "src/b.txt"), "utf8")).toBe("uncommitted\n");
  await box.killDaemon();

  expect((await box.json(["adopt", first.worker], { code: 3 })).error.code).toBe("needs_confirmation");
  await box.json(["adopt", first.worker, "--yes"]);
  await reach("adopted", "done", "done");
  await box.json(["adopt", second.worker, "--yes"]);
  expect(readFileSync(join(dir, "src/b.txt"), "utf8")).toBe("uncommitted\none\ntwo\n");
  expect((await box.json(["cancel", apart.worker])).worker).toMatchObject({ state: "discarded", holdsLease: false });
  const { workspace, agents } = await box.json(["tree", first.worker]);
  expect(agents.workers).toEqual(await workers());
  expect(workspace.worktrees.map(({ state }) => state)).toEqual(Array(4).fill("present"));
  expect((await box.json(["status", "last"])).session).toBe(session);
});

test("adoption refuses a conflict, a path out of scope and a read-only worker, and changes nothing", async () => {
  const { box, dir, delegate, reach } = await task("shell");
  const conflicting = await delegate("echo theirs > a.txt; echo x > also.txt", "a.txt", "also.txt");
  const straying = await delegate("echo x > src/ok.txt; echo x > stray.txt", "src");
  const reader = await delegate("echo x > read.txt");
  await reach("done", "done", "done");
  writeFileSync(join(dir, "a.txt"), "mine\n");
  for (const [{ worker }, cause] of [
    [conflicting, "a.txt"],
    [straying, "stray.txt"],
    [reader, "read-only"],
  ]) {
    expect((await box.json(["adopt", worker, "--yes"], { code: 3 })).error.message).toContain(cause);
  }
  expect(box.git(dir, "status", "--porcelain")).toBe(" M a.txt");
  await box.json(["send", straying.worker, "rm stray.txt"]);
  await reach("done", "done", "done");
  await box.json(["adopt", straying.worker, "--yes"]);
  expect(existsSync(join(dir, "src/ok.txt"))).toBe(true);
});

test("results that come in waves, across a restart, each reach the orchestrator exactly once", async () => {
  const { box, session, delegate, reach, results, prompts, gate, open } = await task("scripted");
  box.configure(`[providers.scripted.env]\nAGENT_LOG = "${box.env.AGENT_LOG}"`);
  const early = await delegate("echo early");
  const killed = await delegate(`touch half.txt; ${gate("never")}`, "half.txt");
  const late = await delegate(gate("late"), "half.txt");
  await reach("done", "running", "queued");
  await eventually(() => prompts().includes(`${early.worker}: done`));
  await box.json(["wait", session]);
  const { worktree } = await box.json(["status", killed.worker]);
  await eventually(() => existsSync(join(worktree.path, "half.txt")));
  await box.killDaemon();
  await box.json(["daemon", "start"]);
  await reach("done", "failed", "running");
  open("late");
  await eventually(() => prompts().includes(`${late.worker}: done`));
  expect((await results()).map(({ data }) => [data.status, data.files])).toEqual([
    ["done", []],
    ["failed", ["half.txt"]],
    ["done", []],
  ]);
  expect(prompts().match(/Worker \w+: (done|failed)/g)).toHaveLength(3);
  expect(existsSync(join(worktree.path, "half.txt"))).toBe(true);
});

test("a result goes to the branch that asked for it, and a stopped orchestrator is not woken", async () => {
  const { box, session, leaf, delegate, reach, results, prompts, tool, gate, open } = await task("scripted");
  const left = await delegate(`${gate("left")}; echo abandoned`);
  await box.json(["fork", session, leaf]);
  open("left");
  await eventually(async () => (await results(true)).length === 1);
  expect((await box.json(["status", session])).leaf).toBe(leaf);
  expect(await tool(["list_workers", {}], ["read_result", { worker: left.worker }])).toMatch(
    /no workers[\s\S]*no worker/,
  );
  expect(prompts()).not.toContain("abandoned");

  const { worker } = await delegate(gate("stopped"));
  expect((await box.json(["stop", session])).notices).toEqual([expect.stringContaining("1 worker")]);
  open("stopped");
  await reach("done", "done");
  await eventually(async () => (await results()).length === 1);
  expect((await box.json(["status", session])).state).toBe("idle");
  expect(prompts()).not.toContain(`${worker}: done`);
  await box.json(["send", session, "and now?"]);
  expect(prompts()).toContain(`${worker}: done`);
});

test("a result read through a tool does not wake again, and an agent's adoption follows its permissions", async () => {
  const { box, session, dir, workers, results, prompts, tool } = await task("scripted", {
    flags: ["--permissions", "all"],
  });
  const said = await tool(
    ["delegate", { prompt: "echo new > a.txt", provider: "shell", scope: ["a.txt"] }],
    ["wait", {}],
  );
  expect(said).toContain("Files changed, as Bridge measured: a.txt");
  const [{ id: worker }] = await workers();
  expect(
    await tool(["follow_up", { worker, prompt: "echo more >> a.txt" }], ["wait", {}], ["read_result", { worker }]),
  ).toContain("+more");
  await eventually(async () => (await results()).length === 2);
  expect(prompts()).not.toContain("as Bridge measured");

  await box.json(["set", session, "--permissions", "ask"]);
  const adopting = tool(["adopt", { worker }]);
  const approval = await box.nextApproval(session);
  expect(approval.writes).toEqual([join(dir, "a.txt")]);
  expect(readFileSync(join(dir, "a.txt"), "utf8")).toBe("a\n");
  await box.json(["approve", approval.id]);
  expect(await adopting).toContain("Adopted");
  expect(readFileSync(join(dir, "a.txt"), "utf8")).toBe("new\nmore\n");
});

test("a bad tool call is refused with a reason that a model can act on, and nothing starts", async () => {
  const files = { "bridge.toml": '[policy]\nproviders = ["scripted", "codex"]\nmax_permissions = "all"\n' };
  const { box, session, tool, workers } = await task("scripted", {
    files,
    policy: 'providers = ["scripted", "shell"]',
  });
  const refusals = [
    [{ prompt: "x", scope: ["../other/**"] }, /leaves the repository/],
    [{ prompt: "x", provider: "gpt" }, /Choose one of: claude/],
    [{ prompt: "x", provider: "shell" }, /Allowed providers: scripted\./],
    [{ prompt: "x", permissions: "all" }, /most that can be granted is "ask"/],
    [{ prompt: "x", scopes: ["src"] }, /scopes/],
    [{ prompt: 7 }, /prompt/],
  ];
  const said = (await tool(...refusals.map(([input]) => ["delegate", input]))).split(/\n+/);
  for (const [index, [, reason]] of refusals.entries()) expect(said[index]).toMatch(reason);
  expect(await workers()).toEqual([]);
  expect((await box.json(["workers", session])).refusals).toHaveLength(2);
});

test("one session's credential opens neither another's worker nor the user's API, and dies with its provider", async () => {
  const { box, delegate } = await task("scripted");
  const { worker } = await delegate("sleep 60");
  const stranger = await box.json([
    "run",
    "--provider",
    "scripted",
    steps({ tool: ["cancel", { worker }] }, { mcpCredential: 0 }),
  ]);
  const [refusal, credential] = stranger.text.split("\n");
  expect(refusal).toContain("You have no worker");
  const { url, authorization } = JSON.parse(credential);
  const call = async (to, bearer) => {
    const headers = {
      authorization: bearer,
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
    };
    return (await fetch(to, { method: "POST", headers, body: '{"jsonrpc":"2.0","id":1,"method":"tools/list"}' }))
      .status;
  };
  expect(await call(url, authorization)).toBe(200);
  expect(await call(`${box.daemon.url}/api/sessions/list`, authorization)).toBe(401);
  expect(await call(url, `Bearer ${box.daemon.token}`)).toBe(401);
  await box.json(["end", stranger.session]);
  expect(await call(url, authorization)).toBe(401);
  expect((await box.json(["cancel", worker])).worker.state).toBe("cancelled");
});

test("policy stops a loop by depth and by count, which neither a restart nor a fork resets", async () => {
  const { box, session, leaf, delegate, reach } = await task("shell", { policy: "max_depth = 2\nmax_delegations = 2" });
  const ask = async (from, ...flags) =>
    (await box.json(["delegate", from, "true", "--provider", "shell", ...flags], { code: 3 })).reason;
  const reader = await delegate("true");
  await reach("done");
  expect(await ask(reader.worker, "--scope", "src")).toContain("may not write");
  const below = await box.json(["delegate", reader.worker, "true", "--provider", "shell"]);
  expect(await ask(below.worker)).toContain("max_depth 2");
  await box.json(["daemon", "stop"]);
  await box.json(["fork", session, leaf]);
  expect(await ask(session)).toContain("2 delegations");
  await box.json(["send", session, "true"]);
  expect((await delegate("true")).decision).toBe("start");
});

test("a reached budget holds new turns and workers for the user, whatever the permissions, and a fork refunds nothing", async () => {
  const policy = "max_tokens = 200\nmax_usd = 5";
  const { box, session, leaf, reach } = await task("scripted", { policy, flags: ["--permissions", "all"] });
  expect((await box.bridge(["send", session, "second"])).stderr).toContain("USD budget cannot see");
  await box.json(["fork", session, leaf]);
  expect((await box.json(["usage"])).rows).toMatchObject([
    { turns: 2, inputTokens: 200, cachedTokens: null, costUsd: null },
  ]);
  expect((await box.json(["send", session, "--unattended", "third"], { code: 1 })).failure.message).toContain(
    "220 tokens",
  );
  expect((await box.json(["delegate", session, "work"])).decision).toBe("ask");
  await reach("waiting");
  await box.json(["approve", (await box.nextApproval()).id]);
  await reach("done");
});

test("a worker's result holds the outcome of the check, which asks first because it runs the worker's code", async () => {
  const { box, delegate, reach, results } = await task("shell");
  box.configure(`[repos."${box.repo}"]\ncheck = "grep good a.txt"`);
  await delegate("echo bad > a.txt", "a.txt");
  const approval = await box.nextApproval();
  expect(approval.command).toBe("grep good a.txt");
  await box.json(["approve", approval.id]);
  await reach("done");
  expect((await eventually(async () => (await results())[0])).text).toContain("Check: failed.");
});

test("a terminal that follows the orchestrator is told when a worker waits for approval", async () => {
  const { box, session } = await task("scripted");
  const delegate = { tool: ["delegate", { prompt: "touch made", provider: "shell" }] };
  const { output, done } = box.start(["send", session, steps(delegate, { sleep: 600_000 })]);
  const { session: worker } = await box.nextApproval();
  await eventually(() => output.stderr.includes("bridge approvals"));
  await box.json(["stop", session]);
  expect((await done).stderr).toContain(`Worker ${worker} is waiting for you.`);
});
