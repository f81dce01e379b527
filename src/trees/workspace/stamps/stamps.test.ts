import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { workspaceFixture, write } from "../../../../test/support/workspace.ts";

const diverged = (paths, headMoved = false) => ({
  state: "diverged",
  headMoved,
  paths: Object.entries(paths).map(([path, change]) => ({ path, change })),
});

test("a modified file that is modified again diverges, and editing it back aligns", async () => {
  const { task, stamp, since } = workspaceFixture();
  const tree = await task();
  write(tree.path, { "a.txt": "1\n" });
  const first = await stamp(tree);
  write(tree.path, { "a.txt": "2\n" });
  expect(await since(tree, first)).toEqual(diverged({ "a.txt": "modified" }));
  write(tree.path, { "a.txt": "1\n" });
  expect((await since(tree, first)).state).toBe("aligned");
});

test("each kind of change is named, and a plain commit moves only HEAD", async () => {
  const { task, stamp, since, sh } = workspaceFixture({ gone: "1", mode: "2", staged: "3", same: "4" });
  const tree = await task();
  sh(tree.path, "echo more >> staged");
  const before = await stamp(tree);
  sh(tree.path, "rm gone; chmod +x mode; git add staged; ln -s same link");
  expect(await since(tree, before)).toEqual(
    diverged({ gone: "deleted", link: "added", mode: "modified", staged: "staged" }),
  );
  const uncommitted = await stamp(tree);
  sh(tree.path, "git add -A; git commit -qm all");
  expect(await since(tree, uncommitted)).toEqual(diverged({}, true));
  const committed = await stamp(tree);
  sh(tree.path, "git reset -q HEAD~");
  expect(await since(tree, committed)).toEqual(diverged({}, true));
});

test("equal states give equal stamps in any worktree and by any route", async () => {
  const { task, stamp } = workspaceFixture();
  const [one, two] = await Promise.all([task(), task()]);
  const files = (from, to) => Object.fromEntries(Array.from({ length: to - from }, (_, n) => [`f/${from + n}`, "x"]));
  write(one.path, files(0, 700));
  await stamp(one);
  for (const path of Object.keys(files(20, 700))) rmSync(join(one.path, path));
  write(two.path, files(10, 20));
  await stamp(two);
  write(two.path, files(0, 10));
  expect(await stamp(one)).toEqual(await stamp(two));
});

test("odd names, and names that are not UTF-8, are stamped by content", async () => {
  const names = ["-dash", ":(top)x", "a b", "new\nline", "st*r", 'quo"te', "é"].sort();
  const { task, stamp, since } = workspaceFixture(Object.fromEntries(names.map((name) => [name, "1"])));
  const tree = await task();
  const clean = await stamp(tree);
  write(tree.path, Object.fromEntries(names.map((name) => [name, "2"])));
  expect((await since(tree, clean)).paths.map(({ path }) => path)).toEqual(names);
  const raw = Buffer.concat([Buffer.from(`${tree.path}/`), Buffer.from([0xff])]);
  writeFileSync(raw, "1");
  const before = await stamp(tree);
  writeFileSync(raw, "2");
  expect((await since(tree, before)).state).toBe("diverged");
  rmSync(raw);
});

test.each(["--assume-unchanged", "--skip-worktree"])("an edit hidden by %s counts", async (flag) => {
  const { task, stamp, since, git } = workspaceFixture();
  const tree = await task();
  const clean = await stamp(tree);
  git(tree.path, "update-index", flag, "a.txt");
  expect(await stamp(tree)).toEqual(clean);
  write(tree.path, { "a.txt": "hidden\n" });
  expect(await since(tree, clean)).toEqual(diverged({ "a.txt": "modified" }));
});

test("a file that a sparse checkout leaves out is not deleted", async () => {
  const { task, stamp, git } = workspaceFixture();
  const tree = await task();
  const clean = await stamp(tree);
  git(tree.path, "sparse-checkout", "set", "elsewhere");
  expect(readdirSync(tree.path)).not.toContain("src");
  expect(await stamp(tree)).toEqual(clean);
});

test("a nested repository with no commits, and a submodule, contribute their own stamps", async () => {
  const { repo, task, stamp, since, sh, makeRepository } = workspaceFixture();
  sh(repo, `git submodule -q add ${makeRepository("lib", { x: "1" })} lib; git commit -qm lib`);
  sh(repo, "git config submodule.lib.ignore all; git config status.showUntrackedFiles no");
  const tree = await task();
  sh(tree.path, "git init -q nested; echo 1 > nested/f; echo 2 > lib/x");
  const before = await stamp(tree);
  sh(tree.path, "echo 2 > nested/f; echo 3 > lib/x");
  expect(await since(tree, before)).toEqual(diverged({ lib: "modified", nested: "modified" }));
});

test("a submodule that is marked assume-unchanged still diverges when it moves", async () => {
  const { repo, task, stamp, since, sh, makeRepository } = workspaceFixture();
  sh(repo, `git submodule -q add ${makeRepository("lib", { x: "1" })} lib; git commit -qm lib`);
  const tree = await task();
  const before = await stamp(tree);
  sh(tree.path, "git update-index --assume-unchanged lib; echo 2 > lib/x; git -C lib commit -qam two");
  expect(await since(tree, before)).toEqual(diverged({ lib: "modified" }));
});

test("stamping writes nothing to the repository and needs no lock", async () => {
  const { repo, task, stamp, since, sh } = workspaceFixture();
  const tree = await task();
  const clean = await stamp(tree);
  sh(tree.path, 'touch src/b.txt "$(git rev-parse --git-dir)/index.lock"; echo 1 > a.txt; echo 2 > new');
  const listing = () => sh(repo, "find .git -printf '%p %T@ %s\\n'");
  const before = listing();
  expect((await since(tree, clean)).paths).toHaveLength(2);
  expect(listing()).toBe(before);
});

test("a file too big to store is still stamped by content", async () => {
  const { home, task, stamp, since, sh } = workspaceFixture();
  const tree = await task();
  sh(tree.path, "truncate -s 11M big; echo small > small");
  const before = await stamp(tree);
  sh(tree.path, "printf x | dd of=big bs=1 seek=9000000 conv=notrunc");
  expect(await since(tree, before)).toEqual(diverged({ big: "modified" }));
  expect(sh(home, "find file-states -type f -exec cat {} +")).toBe("small\n");
});

test("a scan that takes too long gives unknown, makes nobody wait twice, and is used once it is done", async () => {
  const { root, env, workspace, task, sh } = workspaceFixture({ ".gitattributes": "slow filter=slow", slow: "1" });
  const tree = await task();
  sh(tree.path, `git config filter.slow.clean 'until [ -e ${root}/go ]; do sleep 0.05; done; cat'; printf 2 > slow`);
  const unknown = { stamp: null, reason: expect.stringContaining("5 s") };
  expect(await workspace.sight(tree.id, { env })).toEqual(unknown);
  expect(await Promise.race([workspace.sight(tree.id, { env }), new Promise(setImmediate)])).toEqual(unknown);
  expect(await workspace.changeSize(tree.id, env)).toBeNull();
  write(root, { go: "" });
  await expect.poll(async () => (await workspace.sight(tree.id, { env })).stamp, { timeout: 5000 }).not.toBeNull();
});

test("outside a repository the answer is unknown, and before the first commit HEAD is null", async () => {
  const { root, env, workspace, stamp, since, makeRepository } = workspaceFixture();
  write(root, { "plain/file": "1" });
  const plain = await workspace.useFolder({ dir: join(root, "plain"), env });
  expect(await since(plain.worktree, { head: null, dirty: "" })).toMatchObject({ state: "unknown" });
  const { worktree } = await workspace.useFolder({ dir: makeRepository("empty"), env });
  const before = await stamp(worktree);
  expect(before.head).toBeNull();
  write(worktree.path, { first: "1" });
  expect(await since(worktree, before)).toEqual(diverged({ first: "added" }));
});
