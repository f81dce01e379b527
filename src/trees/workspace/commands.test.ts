import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { read, workspaceFixture, write } from "../../../test/support/workspace.ts";

test("a command runs only once that exact text is trusted, and the agent's copy of bridge.toml is not read", async () => {
  const { repo, env, workspace, task } = workspaceFixture({ "bridge.toml": 'setup = "echo port $BRIDGE_PORT"' });
  const tree = await task();
  expect(await workspace.runSetup(tree.id, { env })).toBeNull();
  await workspace.trust(repo, env, (await workspace.trust(repo, env)).commands);
  write(tree.path, { "bridge.toml": 'setup = "echo mine"' });
  const streamed = [];
  await workspace.runSetup(tree.id, { env, onProgress: (text) => streamed.push(text) });
  expect([streamed.at(-1), await workspace.runSetup(tree.id, { env })]).toEqual(["port 20000\n", null]);
  write(repo, { "bridge.toml": 'setup = "echo port $BRIDGE_PORT "' });
  expect(workspace.command(tree.id, "setup").trusted).toBe(false);
});

test("a failed setup stays due, a check goes stale, and a failed teardown keeps the checkout", async () => {
  const config = { repos: {} };
  const { repo, env, workspace, task, reclaim } = workspaceFixture(undefined, config);
  config.repos[repo] = { setup: "echo broken >&2; exit 7", check: "test -e a.txt", teardown: "echo no; false" };
  const tree = await task();
  expect(await workspace.runSetup(tree.id, { env })).toMatchObject({ exitCode: 7, output: "broken\n" });
  expect(workspace.get(tree.id).needsSetup).toBe(true);
  expect(await workspace.runCheck(tree.id, { env })).toMatchObject({ passed: true, stale: false });
  expect((await reclaim(tree)).reasons).toEqual(["its teardown failed with exit code 1: no"]);
  write(tree.path, { "a.txt": "changed" });
  expect((await workspace.lastCheck(tree.id, env)).stale).toBe(true);
});

test("stopping a command ends all that it started", async () => {
  const config = { repos: {} };
  const { repo, env, workspace, task } = workspaceFixture(undefined, config);
  config.repos[repo] = { setup: "sleep 60 & echo $! > pid; echo started; wait" };
  const tree = await task();
  const stop = new AbortController();
  const onProgress = (text) => text === "started\n" && stop.abort();
  expect((await workspace.runSetup(tree.id, { env, onProgress, signal: stop.signal })).exitCode).toBe(137);
  await expect.poll(() => existsSync(`/proc/${read(tree.path, "pid").trim()}/cwd`)).toBe(false);
});
