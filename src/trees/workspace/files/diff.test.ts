import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { contentsOf, workspaceFixture, write } from "../../../../test/support/workspace.ts";
import { patchText } from "../../../contract/patch.ts";

const summary = (files) => files.map(({ path, change, added, deleted }) => `${path} ${change} +${added} -${deleted}`);

test("the diff holds the task's commits and untracked files but not the base's, applies, and writes nothing", async () => {
  const { repo, env, workspace, task, sh, commit } = workspaceFixture({
    a: "a\n",
    moved: "long enough\n",
    type: "t\n",
  });
  const [tree, other] = [await task(), await task()];
  commit(repo, { base: "1" });
  commit(tree.path, { a: "a\ncommitted\n" });
  sh(tree.path, "mv moved 'é \"there'; ln -sf a type; echo 'diff --git a/x b/x' > untracked");
  const objects = sh(repo, "git count-objects");
  const files = await workspace.diff(tree.id, { env });
  expect(summary(files)).toEqual([
    "a modified +1 -0",
    "type modified +1 -1",
    "untracked added +1 -0",
    'é "there renamed +0 -0',
  ]);
  expect(summary(await workspace.diff(tree.id, { env, against: other.id }))).toEqual(summary(files));
  expect(sh(repo, "git count-objects")).toBe(objects);
  execFileSync("git", ["apply"], { cwd: other.path, env, input: patchText(files) });
  expect(contentsOf(other.path)).toEqual(contentsOf(tree.path));
  expect(await workspace.changeSize(tree.id, env)).toEqual({ files: 4, added: 3, deleted: 1 });
});

test("a diff against an entry shows what changed since, and says what it cannot show", async () => {
  const { env, workspace, task, sh, stamp } = workspaceFixture();
  const tree = await task();
  sh(tree.path, "echo one > a.txt; truncate -s 11M big");
  const entry = await stamp(tree);
  sh(tree.path, "echo two > a.txt; git commit -qam two; rm big; seq 500000 > long; echo z > z");
  expect(await workspace.diff(tree.id, { env, stamp: entry })).toMatchObject([
    { path: "a.txt", patch: expect.stringContaining("-one\n+two\n") },
    { path: "big", change: "deleted", omitted: "its earlier content is not kept" },
    { path: "long", added: 500000, omitted: "the patch is too large to show" },
    { path: "z", patch: expect.stringContaining("+z\n") },
  ]);
});

test("a reclaimed task still has its diff", async () => {
  const { env, workspace, task, commit, reclaim } = workspaceFixture();
  const tree = await task();
  commit(tree.path, { new: "1\n" });
  await reclaim(tree);
  expect(summary(await workspace.diff(tree.id, { env }))).toEqual(["new added +1 -0"]);
});

test("files are found by a fuzzy query, names first, without ignored or deleted ones", async () => {
  const { env, workspace, task, sh } = workspaceFixture({
    "parser/x.ts": "",
    "src/Parser.ts": "",
    "gone-parser": "",
    ".gitignore": "*.log",
  });
  const tree = await task();
  write(tree.path, { "p/a/r/s/e/r": "", "parser.log": "", "old-parser.ts": "" });
  sh(tree.path, "rm gone-parser");
  const found = await workspace.findFiles(tree.id, { env, query: "parser", limit: 10 });
  expect(found).toEqual(["parser/x.ts", "src/Parser.ts", "old-parser.ts", "p/a/r/s/e/r"]);
});

test("the size of a vast change is given in files alone", async () => {
  const { env, workspace, task, sh } = workspaceFixture();
  const tree = await task();
  sh(tree.path, "seq 1001 | xargs touch");
  expect(await workspace.changeSize(tree.id, env)).toEqual({ files: 1001, added: null, deleted: null });
});
