import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { contentsOf, read, workspaceFixture, write } from "../../../../test/support/workspace.ts";
import { fileMoves, historyMoves, moves, play, startingFiles } from "../../../../test/support/worktree-states.ts";

test("for any two states, restoring gives the entry's stamp, HEAD aside, and undoing gives the one before", async () => {
  const { env, workspace, task, stamp, git } = workspaceFixture(startingFiles);
  const scripts = { ...fileMoves, commit: historyMoves.commit, hide: historyMoves.hide };
  const property = fc.asyncProperty(moves(scripts), moves(scripts), async (first, second) => {
    const tree = await task();
    play(scripts, first, tree.path, env);
    const entry = await stamp(tree);
    play(scripts, second, tree.path, env);
    const before = await stamp(tree);
    const { leftAlone } = await workspace.restore(tree.id, entry, { env });
    fc.pre(leftAlone.length === 0);
    expect(git(tree.path, "rev-parse", "HEAD")).toBe(before.head);
    git(tree.path, "update-ref", "HEAD", entry.head);
    expect(await stamp(tree)).toEqual(entry);
    git(tree.path, "update-ref", "HEAD", before.head);
    await workspace.undoRestore(tree.id, { env });
    expect(await stamp(tree)).toEqual(before);
  });
  await fc.assert(property, { seed: 4, numRuns: Number(process.env.PROPERTY_RUNS ?? 30) });
});

test("a path that is ignored before or after a restore is never touched", async () => {
  const { env, workspace, task, stamp } = workspaceFixture({ ".gitignore": "was-ignored\n" });
  const tree = await task();
  write(tree.path, { "now-ignored": "old" });
  const entry = await stamp(tree);
  write(tree.path, { ".gitignore": "now-ignored\n", "now-ignored": "new", "was-ignored": "precious" });
  const { leftAlone } = await workspace.restore(tree.id, entry, { env });
  expect(leftAlone.map(({ path }) => path)).toEqual(["now-ignored", "was-ignored"]);
  expect([".gitignore", "now-ignored", "was-ignored"].map((path) => read(tree.path, path))).toEqual([
    "was-ignored\n",
    "new",
    "precious",
  ]);
});

test("content that was too big to keep, evicted or damaged refuses the restore by name, and nothing changes", async () => {
  const { home, env, workspace, task, stamp, sh, clock, tenants } = workspaceFixture();
  const tree = await task();
  sh(tree.path, "echo 1 > small");
  const small = await stamp(tree);
  sh(tree.path, "truncate -s 11M big");
  const big = await stamp(tree);
  sh(tree.path, "rm big small; echo later > a.txt");
  const before = await stamp(tree);
  await expect(workspace.restore(tree.id, big, { env })).rejects.toThrow("that big had");
  sh(home, "for f in file-states/objects/*/*; do echo 2 > $f; done; touch -d yesterday $f.x.pending");
  await expect(workspace.restore(tree.id, small, { env })).rejects.toThrow("small is damaged");
  clock.offsetMs = 31 * 86_400_000;
  await workspace.sweep({ env, tenants });
  expect(sh(home, "find file-states/objects -type f -exec basename {} ';' | wc -l").trim()).toBe("1");
  await expect(workspace.restore(tree.id, small, { env })).rejects.toThrow("that small had");
  expect(await stamp(tree)).toEqual(before);
});

test("undo brings back files of any size and staged content after eviction and gc, and saves later edits", async () => {
  const { env, workspace, task, stamp, sh, clock, tenants } = workspaceFixture();
  const tree = await task();
  const clean = await stamp(tree);
  sh(tree.path, "truncate -s 11M big; echo staged > a.txt; git add a.txt; echo edited > a.txt");
  const before = await stamp(tree);
  await workspace.restore(tree.id, clean, { env });
  sh(tree.path, "git gc -q --prune=now; echo since > a.txt");
  clock.offsetMs = 31 * 86_400_000;
  await workspace.sweep({ env, tenants });
  const { savedIn } = await workspace.undoRestore(tree.id, { env });
  expect([await stamp(tree), sh(tree.path, "git show :a.txt"), read(savedIn, "a.txt")]).toEqual([
    before,
    "staged\n",
    "since\n",
  ]);
  await expect(workspace.undoRestore(tree.id, { env })).rejects.toThrow("no restore to undo");
});

test("a restore never writes through a link that has replaced a folder", async () => {
  const { root, env, workspace, task, stamp, sh } = workspaceFixture();
  const tree = await task();
  const clean = await stamp(tree);
  write(root, { "outside/b.txt": "theirs" });
  sh(tree.path, `rm -r src; ln -s ${root}/outside src`);
  await workspace.restore(tree.id, clean, { env });
  expect([await stamp(tree), read(root, "outside/b.txt")]).toEqual([clean, "theirs"]);
});

test("a split has the entry's commit, index and files, or is not made at all", async () => {
  const { home, repo, env, workspace, task, stamp, sh, git } = workspaceFixture();
  const tree = await task();
  sh(tree.path, "git commit -q --allow-empty -m one; echo 1 > new; git add new; echo 2 > new");
  const [entry, files] = [await stamp(tree), contentsOf(tree.path)];
  sh(tree.path, "echo 3 > new; git commit -qam two");
  const { worktree } = await workspace.split(tree.id, entry, { env, title: "copy" });
  expect([await stamp(worktree), contentsOf(worktree.path), worktree.baseRef]).toEqual([
    entry,
    files,
    "refs/heads/main",
  ]);
  rmSync(join(home, "file-states/objects"), { recursive: true });
  await expect(workspace.split(tree.id, entry, { env, title: "lost" })).rejects.toThrow("not kept");
  expect([existsSync(join(tree.path, "../lost")), git(repo, "branch", "--list", "bridge/lost")]).toEqual([false, ""]);
});

test("a restore that unstages an included secret keeps no copy of it", async () => {
  const { home, repo, env, workspace, task, stamp, sh } = workspaceFixture({ ".gitignore": ".env" });
  write(repo, { ".worktreeinclude": ".env", ".env": "SECRET" });
  const tree = await task();
  const clean = await stamp(tree);
  sh(tree.path, "git add -f .env");
  await workspace.restore(tree.id, clean, { env });
  expect([await stamp(tree), sh(home, "ls file-states/changes/*")]).toEqual([clean, "journal.json\n"]);
});
