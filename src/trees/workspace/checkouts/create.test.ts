import { existsSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { read, workspaceFixture, write } from "../../../../test/support/workspace.ts";

test("a folder that is no repository, or has no commits, is refused with an offer of --here", async () => {
  const { root, task, makeRepository } = workspaceFixture();
  const hint = expect.stringContaining("--here");
  await expect(task({ dir: root })).rejects.toMatchObject({ code: "not_a_repository", hint });
  await expect(task({ dir: makeRepository("empty") })).rejects.toMatchObject({ code: "refused", hint });
  await expect(task({ base: "--nonsense" })).rejects.toMatchObject({ code: "not_found" });
});

test("the base is the HEAD that the user is on, and their uncommitted changes stay behind with a notice", async () => {
  const { repo, env, workspace, git, commit } = workspaceFixture();
  git(repo, "checkout", "-q", "--detach");
  commit(repo, { "a.txt": "detached\n" });
  write(repo, { "a.txt": "mine\n" });
  const { worktree, laterNotices } = await workspace.createTask({ dir: repo, title: "Fix the Café's bug!", env });
  expect(worktree).toMatchObject({ branch: "bridge/fix-the-cafe-s-bug", baseRef: null });
  expect([read(worktree.path, "a.txt"), read(repo, "a.txt")]).toEqual(["detached\n", "mine\n"]);
  expect(await laterNotices).toEqual([expect.stringContaining("starts without them")]);
});

test("a subfolder, a linked worktree, a git directory and a symlink all find the same repository", async () => {
  const { root, repo, env, workspace, sh, task } = workspaceFixture();
  sh(root, "ln -s repo link; git -C repo worktree add -q ../linked; git clone -q --bare repo bare.git");
  const { repository } = await task();
  for (const dir of ["repo/src", "linked", "repo/.git", "link/src"]) {
    expect((await task({ dir: join(root, dir) })).repository).toBe(repository);
  }
  expect((await workspace.createTask({ dir: join(repo, "src"), title: "x", env })).subfolder).toBe("src");
  expect(read((await task({ dir: join(root, "bare.git") })).path, "a.txt")).toBe("a\n");
});

test("submodules are initialised without touching the user's config, or a notice says why not", async () => {
  const { repo, env, workspace, sh, task, makeRepository } = workspaceFixture();
  const lib = makeRepository("lib", { x: "1" });
  sh(repo, `git submodule -q add ${lib} lib; git commit -qm lib; git submodule -q deinit lib`);
  const config = read(repo, ".git/config");
  expect(read((await task()).path, "lib/x")).toBe("1");
  expect(read(repo, ".git/config")).toBe(config);
  rmSync(lib, { recursive: true });
  const { notices } = await workspace.createTask({ dir: repo, title: "x", env });
  expect(notices).toEqual([expect.stringContaining("Submodules were not initialised")]);
});

test.each([
  ["no-such-lfs", "git config filter.lfs.smudge no-such-lfs; git config filter.lfs.required true"],
  [
    "hook says no",
    "cd .git/hooks; printf '#!/bin/sh\\necho hook says no; exit 1' > post-checkout; chmod +x post-checkout",
  ],
])("a checkout that fails names the cause (%s) and leaves nothing", async (cause, script) => {
  const { home, repo, workspace, sh, git, task } = workspaceFixture({ ".gitattributes": "big filter=lfs", big: "1" });
  sh(repo, script);
  await expect(task()).rejects.toThrow(cause);
  expect(git(repo, "branch", "--list", "bridge/*")).toBe("");
  expect(git(repo, "worktree", "list").split("\n")).toHaveLength(1);
  expect(sh(home, "find worktrees -mindepth 2")).toBe("");
  expect(() => workspace.resolve("task")).toThrow("No worktree");
});

test("GIT_DIR and GIT_INDEX_FILE are not inherited", async () => {
  const { root, env, task, makeRepository } = workspaceFixture();
  const other = makeRepository("other", { other: "1" });
  const tree = await task({ env: { ...env, GIT_DIR: join(other, ".git"), GIT_INDEX_FILE: join(root, "index") } });
  expect([read(tree.path, "a.txt"), existsSync(join(root, "index"))]).toEqual(["a\n", false]);
});

test("tasks with one title that start at once all start, each with its own branch and ports", async () => {
  const { task } = workspaceFixture();
  const trees = await Promise.all([task(), task(), task()]);
  expect(trees.map((tree) => tree.branch).sort()).toEqual(["bridge/task", "bridge/task-2", "bridge/task-3"]);
  expect(trees.map((tree) => tree.port).sort()).toEqual([20000, 20010, 20020]);
});

test("a task cut from a remote branch has no upstream", async () => {
  const { root, git, task } = workspaceFixture();
  git(root, "clone", "-q", "repo", "clone");
  const tree = await task({ dir: join(root, "clone"), base: "origin/main" });
  expect(tree.baseRef).toBe("refs/remotes/origin/main");
  expect(() => git(tree.path, "rev-parse", "@{upstream}")).toThrow("no upstream");
});

test("the real branch is shown, and a checkout without its .git file or its repository is missing", async () => {
  const { root, repo, env, workspace, git, task } = workspaceFixture();
  const [one, two] = [await task(), await task()];
  git(one.path, "switch", "-qc", "elsewhere");
  expect((await workspace.describe(one.id)).branch).toBe("elsewhere");
  git(root, "init", "-q");
  rmSync(join(one.path, ".git"));
  expect((await workspace.describe(one.id)).state).toBe("missing");
  expect(await workspace.sight(one.id, { env })).toEqual({ stamp: null, reason: "the checkout is missing" });
  renameSync(repo, join(root, "moved"));
  expect((await workspace.describe(two.id)).state).toBe("missing");
});

test(".worktreeinclude copies only ignored files, and their bytes are never stored", async () => {
  const { home, repo, sh, task, stamp } = workspaceFixture({ ".gitignore": ".env\n*.log\n" });
  write(repo, { ".worktreeinclude": "\uFEFF.env\r\n\r\nloose\r\n", ".env": "SECRET", "x.log": "", loose: "" });
  const tree = await task();
  expect(sh(tree.path, "ls -A")).toBe(".env\n.git\n.gitignore\n");
  write(tree.path, { ".gitignore": "open" });
  await stamp(tree);
  expect(sh(home, "find file-states -type f -exec cat {} +")).toBe("open");
});

test("beside a branch named bridge, a task leaves the user's own bridge-* branches alone", async () => {
  const { repo, task, sh, git } = workspaceFixture();
  sh(repo, "git branch bridge; git branch bridge-task");
  expect((await task()).branch).toBe("bridge-task-2");
  expect(git(repo, "rev-parse", "bridge-task")).toBe(git(repo, "rev-parse", "main"));
});

test("an included link leads to the same file outside the checkout, or to the task's own inside it", async () => {
  const { root, repo, task, sh } = workspaceFixture({ ".gitignore": ".env*\n", ".worktreeinclude": ".env*", own: "1" });
  write(root, { "secrets/app": "KEY" });
  sh(repo, "ln -s ../secrets/app .env; ln -s own .env.own");
  const tree = await task();
  write(tree.path, { own: "2" });
  expect([read(tree.path, ".env"), read(tree.path, ".env.own")]).toEqual(["KEY", "2"]);
});
