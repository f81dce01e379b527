import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { contentsOf, read, workspaceFixture, write } from "../../../../test/support/workspace.ts";
import { fileMoves, historyMoves, moves, play, startingFiles } from "../../../../test/support/worktree-states.ts";
import { fromLsof } from "./occupants.ts";

const files = { "a.txt": "a\n", "src/b.txt": "b\n", ".gitignore": ".env\nnode_modules\nout/\n" };
const gitDir = '"$(git rev-parse --git-dir)"';

test("a clean checkout with committed work, node_modules and an ignored .env is reclaimed and comes back", async () => {
  const { home, repo, task, git, commit, reclaim, reopen, sh } = workspaceFixture(files);
  const tree = await task();
  commit(tree.path, { "a.txt": "work\n" });
  write(tree.path, { ".env": "KEY", "node_modules/x/index.js": "", "out/keep": "1", "out/node_modules/y": "" });
  expect(await reclaim(tree)).toMatchObject({ reclaimed: true, setAside: [".env", "out/keep"] });
  expect([existsSync(tree.path), git(repo, "worktree", "list").split("\n").length]).toEqual([false, 1]);
  expect(git(repo, "show", "bridge/task:a.txt")).toBe("work");
  await reopen(tree);
  expect(Object.keys(contentsOf(tree.path)).sort()).toEqual([".env", ".gitignore", "a.txt", "out/keep", "src/b.txt"]);
  expect([read(tree.path, ".env"), sh(home, "ls set-aside")]).toEqual(["KEY", ""]);
});

test.each([
  ["uncommitted changes: a.txt", "git update-index --assume-unchanged a.txt; echo 1 > a.txt"],
  ["uncommitted changes: new", "git config status.showUntrackedFiles no; touch new"],
  ["uncommitted changes: a.txt", "echo 1 > a.txt; git add a.txt; echo a > a.txt"],
  ["a rebase is in progress", "GIT_SEQUENCE_EDITOR='echo break >' git rebase -qi HEAD"],
  ["a merge is in progress", "git merge -q --no-ff --no-commit $(git commit-tree -p HEAD -m x HEAD^{tree})"],
  ["has no commit yet", "git switch -q --orphan pages"],
  ["a bisect is in progress", "git bisect start"],
  ["locked (mine)", "git worktree lock --reason mine ."],
  ["refs/worktree/note", "git update-ref refs/worktree/note HEAD"],
  ["index.lock", `touch ${gitDir}/index.lock`],
  ["another repository: out/clone", "git init -q out/clone"],
  ["another repository: node_modules/fork", "git init -q node_modules/fork"],
  ["another repository: out/nested", "git worktree add -q out/nested"],
  ["another repository: src", "git init -q src"],
  ["come to 101 MiB", "mkdir out; truncate -s 101M out/data"],
  ["lost its .git file", "rm .git"],
  ["git has forgotten it", `rm -r ${gitDir}`],
])("a checkout is kept, unchanged, with the reason: %s", async (reason, script) => {
  const { task, sh, reclaim } = workspaceFixture(files);
  const tree = await task();
  sh(tree.path, script);
  const listing = () => sh(tree.path, "find . -printf '%p %s %C@\\n'");
  const before = listing();
  expect(await reclaim(tree)).toMatchObject({ reclaimed: false, reasons: [expect.stringContaining(reason)] });
  expect(listing()).toBe(before);
});

test.each([
  ["a commit on a detached HEAD", "git switch -q --detach; git commit -q --allow-empty -m lone"],
  ["another branch", "git switch -qc other"],
  [
    "what a filter strips",
    "git config filter.s.clean 'head -1'; echo 'a.txt filter=s' > .gitattributes; echo output >> a.txt; git add -A; git commit -qm s",
  ],
  ["permissions", "git config core.fileMode false; chmod 700 a.txt"],
  ["a pipe and an empty folder", "mkfifo pipe; mkdir -p empty/inner"],
  ["a sparse checkout", "git sparse-checkout set elsewhere"],
])("reopening gives back %s", async (_, script) => {
  const { repo, task, sh, git, reclaim, reopen } = workspaceFixture(files);
  const tree = await task();
  sh(tree.path, script);
  const state = () => [git(tree.path, "status", "--porcelain=v2", "--branch"), contentsOf(tree.path)];
  const before = state();
  expect((await reclaim(tree)).reasons).toEqual([]);
  git(repo, "gc", "-q", "--prune=now");
  await reopen(tree);
  expect(state()).toEqual(before);
});

test("a folder named target is deleted beside the sources, but not inside other ignored files", async () => {
  const { task, reclaim, reopen } = workspaceFixture({ ".gitignore": "target\ndata\n" });
  const tree = await task();
  write(tree.path, { "target/app": "built", "data/target/labels.csv": "1,2" });
  await reclaim(tree);
  await reopen(tree);
  expect(Object.keys(contentsOf(tree.path)).sort()).toEqual([".gitignore", "data/target/labels.csv"]);
});

test("a commit that only the checkout's own log remembers gets a ref", async () => {
  const { repo, task, sh, git, reclaim } = workspaceFixture();
  const tree = await task();
  sh(tree.path, "git switch -q --detach; git commit -q --allow-empty -m lone; git switch -q -");
  expect((await reclaim(tree)).notices).toEqual([expect.stringContaining("refs/bridge/kept/task/")]);
  expect(git(repo, "for-each-ref", "--format=%(subject)", "refs/bridge")).toBe("lone");
});

test("a submodule keeps the checkout only while it holds commits that exist nowhere else", async () => {
  const { repo, task, sh, reclaim, reopen, makeRepository } = workspaceFixture();
  sh(repo, `git submodule -q add ${makeRepository("lib", files)} lib; git commit -qm lib`);
  const tree = await task();
  write(tree.path, { "lib/.env": "INNER" });
  expect(await reclaim(tree)).toMatchObject({ reclaimed: true, setAside: ["lib/.env"] });
  await reopen(tree);
  expect(read(tree.path, "lib/.env")).toBe("INNER");
  sh(tree.path, "git -C lib commit -q --allow-empty -m local; git commit -qam bump");
  expect((await reclaim(tree)).reasons).toEqual([expect.stringContaining("exists nowhere else: lib")]);
});

test("a process or a session that works inside keeps the checkout, and every reason is given", async () => {
  const { env, task, tenants, reclaim } = workspaceFixture();
  const tree = await task();
  const sleeper = spawn("sleep", ["60"], { cwd: join(tree.path, "src") });
  onTestFinished(() => void sleeper.kill());
  await once(sleeper, "spawn");
  write(tree.path, { new: "" });
  const { reasons } = await reclaim(tree, { tenants: { ...tenants, reasons: () => ["a turn is running"] } });
  expect(reasons).toEqual([
    expect.stringContaining("new"),
    "a turn is running",
    `sleep (pid ${sleeper.pid}) is working inside`,
  ]);
  if (!existsSync("/usr/bin/lsof") && !existsSync("/usr/sbin/lsof")) return;
  expect((await fromLsof(env)).find(({ pid }) => pid === sleeper.pid).paths).toContain(join(tree.path, "src"));
});

test("a link to the main checkout goes, and its target is untouched", async () => {
  const { repo, task, sh, reclaim } = workspaceFixture(files);
  const tree = await task();
  sh(tree.path, `mkdir node_modules; ln -s ${repo} node_modules/main; ln -s ${repo} .env`);
  const before = contentsOf(repo);
  expect([(await reclaim(tree)).reclaimed, contentsOf(repo)]).toEqual([true, before]);
});

test.each(["echo late >> src/b.txt", "echo late > new", "rm a.txt", "git commit -q --allow-empty -m late"])(
  "a checkout that changes between the check and the removal is kept: %s",
  async (script) => {
    const { task, sh, tenants, reclaim } = workspaceFixture();
    const tree = await task();
    let changed;
    const vacate = async () => {
      sh(tree.path, script);
      changed = contentsOf(tree.path);
    };
    const { reasons } = await reclaim(tree, { tenants: { ...tenants, vacate } });
    expect([reasons, contentsOf(tree.path)]).toEqual([[expect.stringContaining("changed while")], changed]);
  },
);

test("the user's own folder and worktrees are listed and never reclaimed", async () => {
  const { root, repo, env, workspace, git, tenants, clock, reclaim } = workspaceFixture();
  git(repo, "worktree", "add", "-q", "../mine");
  const { worktree } = await workspace.useFolder({ dir: repo, env });
  clock.offsetMs = 100 * 86_400_000;
  expect((await reclaim(worktree)).reasons).toEqual(["it is your own folder"]);
  expect((await workspace.sweep({ env, tenants })).worktrees).toEqual([]);
  expect(await workspace.list({ env, tenants })).toMatchObject([
    { path: repo, kind: "here" },
    { path: join(root, "mine"), kind: "foreign", reasons: ["Bridge did not make it"] },
  ]);
});

test("reopening refuses while the branch is checked out elsewhere, and makes a deleted branch again", async () => {
  const { repo, task, git, commit, reclaim, reopen } = workspaceFixture();
  const tree = await task();
  commit(tree.path, { work: "1" });
  await reclaim(tree);
  git(repo, "switch", "-q", "bridge/task");
  await expect(reopen(tree)).rejects.toThrow(`checked out in ${repo}`);
  git(repo, "switch", "-q", "main");
  git(repo, "branch", "-D", "bridge/task");
  await reopen(tree);
  expect(read(tree.path, "work")).toBe("1");
});

test("reopening says so if the commit that was checked out has since been pruned", async () => {
  const { repo, task, sh, reclaim, reopen } = workspaceFixture();
  const tree = await task();
  sh(tree.path, "git switch -q --detach; git commit -q --allow-empty -m lone; git tag mark");
  await reclaim(tree);
  sh(repo, "git tag -d mark; git gc -q --prune=now");
  expect((await reopen(tree)).notices).toContainEqual(expect.stringContaining("is gone from the repository"));
});

test.each(["rm .git", `rm -r ${gitDir}`, "git add new; rm -r $PWD"])(
  "reopening mends a checkout after %s",
  async (script) => {
    const { task, sh, git, reopen } = workspaceFixture();
    const tree = await task();
    sh(tree.path, `echo 1 > new; ${script}`);
    await reopen(tree);
    expect(git(tree.path, "status", "--short", "--branch")).toMatch(/^## bridge\/task\n.. new$/);
  },
);

test("an unchanged copy is dropped and copied again; an edited one is set aside", async () => {
  const { repo, task, reclaim, reopen } = workspaceFixture(files);
  write(repo, {
    ".worktreeinclude": ".env",
    ".env": "KEY",
    "CLAUDE.local.md": "notes",
    ".claude/settings.local.json": "{}",
  });
  const tree = await task();
  write(tree.path, { "CLAUDE.local.md": "edited" });
  expect(await reclaim(tree)).toMatchObject({ reclaimed: true, setAside: ["CLAUDE.local.md"] });
  await reopen(tree);
  const copies = [".env", "CLAUDE.local.md", ".claude/settings.local.json"];
  expect(copies.map((path) => read(tree.path, path))).toEqual(["KEY", "edited", "{}"]);
  await reclaim(tree);
  rmSync(join(repo, ".env"));
  expect((await reopen(tree)).notices).toContainEqual(expect.stringContaining("no longer has them: .env."));
});

test("discarding saves everything first, and its commands bring the work back", async () => {
  const { repo, env, workspace, task, sh, git, tenants, reopen } = workspaceFixture(files);
  const tree = await task();
  sh(tree.path, "echo staged > a.txt; git add a.txt; echo edited > a.txt; rm src/b.txt; mkdir n; echo new > n/ew");
  sh(tree.path, "echo KEY > .env; git init -q nested; echo 1 > nested/f; git bisect start");
  const before = contentsOf(tree.path);
  const { rescueRef } = await workspace.discard(tree.id, { env, tenants });
  expect([existsSync(tree.path), git(repo, "show", `${rescueRef}^2:a.txt`)]).toEqual([false, "staged"]);
  await reopen(tree);
  sh(tree.path, `git restore --source=${rescueRef} -- .; mkdir -p src`);
  expect(contentsOf(tree.path)).toEqual(before);
});

test("a discard needs no identity or key, and removes nothing if its rescue fails", async () => {
  const { root, repo, env, workspace, task, tenants } = workspaceFixture();
  const tree = await task();
  write(tree.path, { new: "1" });
  write(root, { ".gitconfig": "[commit]\ngpgSign = true\n[gpg]\nprogram = false\n[user]\nuseConfigOnly = true\n" });
  write(repo, { ".git/refs/bridge/rescue": "in the way" });
  await expect(workspace.discard(tree.id, { env, tenants })).rejects.toThrow("update-ref");
  expect(read(tree.path, "new")).toBe("1");
  rmSync(join(repo, ".git/refs/bridge/rescue"));
  expect((await workspace.discard(tree.id, { env, tenants })).reclaimed).toBe(true);
});

test("a moved repository keeps its checkouts", async () => {
  const { root, repo, task, reclaim } = workspaceFixture();
  const tree = await task();
  renameSync(repo, join(root, "moved"));
  expect((await reclaim(tree)).reasons).toEqual([expect.stringContaining("repository is gone")]);
});

test("a sweep takes merged, squashed and idle checkouts, then the least recently used, and reports a breach", async () => {
  const config = { retention: {} };
  const { repo, env, workspace, task, sh, commit, tenants, clock } = workspaceFixture(undefined, config);
  const trees = {};
  for (const title of ["merged", "squashed", "old", "dirty", "older", "newer"]) {
    clock.offsetMs += title === "dirty" ? 8 * 86_400_000 : 1000;
    trees[title] = await task({ title });
    commit(trees[title].path, { [title]: "1" });
  }
  commit(trees.squashed.path, { squashed: "2" });
  write(trees.dirty.path, { dirty: "2" });
  sh(
    repo,
    "git merge -q bridge/merged; git merge -q --squash bridge/squashed; git commit -qm s; echo 3 > squashed; git commit -qam 3",
  );
  const sweep = async (dryRun) => {
    const { worktrees, breaches } = await workspace.sweep({ env, tenants, dryRun });
    return [...worktrees.map(({ slug, nominated, reclaimed }) => `${slug}: ${nominated}, ${reclaimed}`), ...breaches];
  };
  const stale = ["merged: already merged, true", "squashed: already merged, true", "old: idle for 8 days, true"];
  expect([await sweep(true), await sweep(false)]).toEqual([stale, stale]);
  config.retention = { max_checkouts: 2 };
  expect(await sweep()).toEqual([
    expect.stringMatching(/^dirty: over .* false/),
    expect.stringMatching(/^older: .* true/),
  ]);
  config.retention = { max_bytes: 1 };
  expect((await sweep()).at(-1)).toContain("no more can go without loss");
});

test("for any state, reclaiming either refuses or, after reopening, gives back the same HEAD, branch and bytes", async () => {
  const { env, task, git, sh, reclaim, reopen } = workspaceFixture(startingFiles);
  const scripts = {
    ...fileMoves,
    ...historyMoves,
    build: "mkdir -p out/node_modules/x",
    private: 'test -f "./$1" && chmod 600 "./$1"',
  };
  let reclaimed = 0;
  const property = fc.asyncProperty(moves(scripts), fc.boolean(), async (played, commits) => {
    const tree = await task();
    play(scripts, commits ? [...played, ["commit", "", 0]] : played, tree.path, env);
    sh(tree.path, "mkdir -p out 2>/dev/null && touch out/kept || true");
    const state = () => [
      git(tree.path, "status", "--porcelain=v2", "--branch"),
      contentsOf(tree.path, [".git", "node_modules"]),
    ];
    const before = state();
    if ((await reclaim(tree)).reclaimed) {
      reclaimed++;
      expect(existsSync(tree.path)).toBe(false);
      await reopen(tree);
    }
    expect(state()).toEqual(before);
  });
  await fc.assert(property, { seed: 4, numRuns: Number(process.env.PROPERTY_RUNS ?? 30) });
  expect(reclaimed).toBeGreaterThan(8);
});

test("Bridge's own reading of a checkout does not count as someone working in it", async () => {
  const { env, workspace, task, stamp, tenants } = workspaceFixture();
  const tree = await task();
  for (const content of ["1", "2", "a\n"]) {
    write(tree.path, { "a.txt": content });
    await stamp(tree, false);
  }
  expect(await workspace.list({ env, tenants, inspect: true })).toMatchObject([{ reasons: [] }]);
});
