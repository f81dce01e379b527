import { spawnSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { afterAll, expect, test } from "vitest";
import { contentsOf, read, workspaceFixture, write } from "../../../test/support/workspace.ts";

const program = `node_modules/.cache/killed-workspace-${process.pid}.cjs`;
const entryPoints = ["test/support/killed-workspace.ts"];
buildSync({
  entryPoints,
  outfile: program,
  bundle: true,
  platform: "node",
  external: ["better-sqlite3"],
  minify: true,
});
afterAll(() => rmSync(program));

const files = { a: "a\n", "src/b": "b\n", ".gitignore": ".env\nout/\n" };

/** Kills the operation at its first step, then at its second and so on, with a start and `check` after each. */
async function killAtEachStep({ root, home, env, workspace, logged }, method, args, check) {
  for (let step = 1; ; step++) {
    const call = JSON.stringify({ root, home, env, step, method, args });
    const { signal, stderr } = spawnSync(process.execPath, [program, call], { env, encoding: "utf8" });
    await workspace.reconcile(env);
    expect([stderr, logged]).toEqual(["", []]);
    await check(!signal);
    if (!signal) return expect(step).toBeGreaterThan(2);
  }
}

test("a kill at any step of creating leaves nothing", async () => {
  const fixture = workspaceFixture(files);
  const { repo, env, workspace, tenants, git } = fixture;
  await killAtEachStep(fixture, "createTask", [{ dir: repo, title: "task" }], async (finished) => {
    const [listed, branches] = [await workspace.list({ env, tenants }), git(repo, "branch", "--list", "bridge/*")];
    const counts = [listed.length, git(repo, "worktree", "list").split("\n").length - 1, branches ? 1 : 0];
    expect(counts).toEqual(finished ? [1, 1, 1] : [0, 0, 0]);
  });
});

test.each(["reclaim", "reopen"])(
  "a kill at any step of %s leaves a whole checkout, or one that reopens",
  async (method) => {
    const fixture = workspaceFixture(files);
    const { home, workspace, task, sh, reclaim, reopen } = fixture;
    const tree = await task();
    write(tree.path, { ".env": "KEY", "out/x": "1" });
    const before = contentsOf(tree.path);
    if (method === "reopen") await reclaim(tree);
    await killAtEachStep(fixture, method, [tree.id, {}], async () => {
      expect(workspace.get(tree.id).phase).toBe(existsSync(tree.path) ? "present" : "reclaimed");
      if (!existsSync(tree.path)) await reopen(tree);
      expect([contentsOf(tree.path), sh(home, "ls -A worktrees/*; ls -A set-aside || true")]).toEqual([
        before,
        "task\n",
      ]);
      if (method === "reopen") await reclaim(tree);
    });
  },
);

test.each(["restore", "sync", "adopt"])("a kill at any step of %s leaves all of it or none", async (method) => {
  const fixture = workspaceFixture(files);
  const { repo, env, workspace, task, sh, stamp, commit } = fixture;
  const tree = await task();
  const clean = await stamp(tree);
  const worker = (await workspace.createWorker({ task: tree.id, title: "worker", env })).worktree;
  for (const dir of [repo, worker.path]) sh(dir, "rm -r src; echo file > src; echo 1 > added");
  commit(repo, {});
  sh(tree.path, "echo staged > a; git add a; echo edited > a; mkdir new; echo 1 > new/file");
  const seen = [await stamp(tree)];
  const args = { restore: [tree.id, clean, {}], sync: [tree.id, {}], adopt: [{ worker: worker.id }] }[method];
  await killAtEachStep(fixture, method, args, async () => seen.push(await stamp(tree)));
  const [before, after] = [seen[0], seen.at(-1)];
  expect(after).not.toEqual(before);
  for (const state of seen) expect([before, after]).toContainEqual(state);
});

test("what a killed restore replaced is kept if the file is edited before the next start", async () => {
  const { root, home, env, workspace, logged, task, stamp } = workspaceFixture(files);
  const tree = await task();
  const clean = await stamp(tree);
  write(tree.path, { a: "precious\n" });
  for (let step = 1; read(tree.path, "a") !== "a\n"; step++) {
    await workspace.reconcile(env);
    const call = JSON.stringify({ root, home, env, step, method: "restore", args: [tree.id, clean, {}] });
    expect(spawnSync(process.execPath, [program, call], { env }).signal).toBe("SIGKILL");
  }
  write(tree.path, { a: "edited\n" });
  await workspace.reconcile(env);
  expect([read(tree.path, "a"), read(logged[0].savedIn, "a")]).toEqual(["edited\n", "precious\n"]);
});

test("a kill at any step of landing leaves the base landed once or not at all", async () => {
  const fixture = workspaceFixture(files);
  const { repo, task, git, commit } = fixture;
  const tree = await task();
  commit(tree.path, { a: "landed\n" });
  await killAtEachStep(fixture, "land", [tree.id, { title: "x", squash: true }], (finished) => {
    const state = [git(repo, "rev-list", "--count", "main"), read(repo, "a"), git(repo, "status", "--short")];
    expect([["2", "landed\n", ""], ...(finished ? [] : [["1", "a\n", ""]])]).toContainEqual(state);
    expect(existsSync(join(repo, ".git/index.lock"))).toBe(false);
  });
});
