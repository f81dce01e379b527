import { expect, test } from "vitest";
import { contentsOf, read, workspaceFixture, write } from "../../../../test/support/workspace.ts";

const lines = (first = "1", last = "9") => `${first}\n2\n3\n4\n5\n6\n7\n8\n${last}\n`;

async function started() {
  const fixture = workspaceFixture({ a: lines(), b: "b\n", ".gitignore": ".env\n" });
  const { repo, env, workspace } = fixture;
  write(repo, { ".git/info/exclude": ".worktreeinclude", ".worktreeinclude": ".env", ".env": "SECRET" });
  const tree = await fixture.task();
  return {
    ...fixture,
    tree,
    save: (message = "work") => workspace.commit(tree.id, { env, message }),
    sync: (options = {}) => workspace.sync(tree.id, { env, ...options }),
    land: (options = {}) => workspace.land(tree.id, { env, title: "The title", ...options }),
    subjects: (ref) => fixture.git(repo, "log", "--format=%s", "--topo-order", ref).split("\n"),
  };
}

test("a commit runs the user's hooks and signing, and leaves out included secrets", async () => {
  const { repo, tree, sh, git, save } = await started();
  await expect(save()).rejects.toThrow("nothing to commit");
  sh(tree.path, "echo > .gitignore; git add .env; echo 1 > new");
  sh(repo, "git config commit.gpgSign true; git config gpg.program false");
  await expect(save()).rejects.toThrow("gpg");
  sh(
    repo,
    "git config commit.gpgSign false; cd .git/hooks; printf '#!/bin/sh\\necho hooked >> $1' > commit-msg; chmod +x commit-msg",
  );
  await save("-m dash\n");
  expect(git(tree.path, "show", "--format=%B", "--name-only")).toMatch(/^-m dash\nhooked\n+\.gitignore\nnew$/);
});

test("a sync rebases, keeping authors and staged, unstaged and untracked work, without a stash", async () => {
  const { repo, tree, sh, git, commit, sync, subjects } = await started();
  commit(repo, { a: lines("base"), added: "1" }, "theirs");
  sh(
    tree.path,
    "echo mine > mine; git add mine; git commit -qm mine --author='Other <o@example.com>' --date=2001-01-01T00:00:00Z",
  );
  write(tree.path, { a: lines("1", "uncommitted"), b: "staged\n", loose: "" });
  git(tree.path, "add", "b");
  expect((await sync()).outcome).toBe("rebased");
  expect([subjects("bridge/task"), git(tree.path, "log", "-1", "--format=%an %at")]).toEqual([
    ["mine", "theirs", "first"],
    "Other 978307200",
  ]);
  expect([read(tree.path, "a"), git(tree.path, "status", "--short")]).toEqual([
    lines("base", "uncommitted"),
    " M a\nM  b\n?? loose",
  ]);
  expect([git(repo, "stash", "list"), (await sync()).outcome]).toEqual(["", "up-to-date"]);
});

test.each(["committed", "uncommitted"])(
  "a conflict with %s work refuses; --merge leaves markers that --abort takes back",
  async (kind) => {
    const { repo, tree, git, commit, stamp, sync, save, land } = await started();
    commit(repo, { a: lines("base"), added: "1" });
    write(tree.path, { a: lines("task") });
    if (kind === "committed") await save();
    write(tree.path, { b: "loose\n" });
    const before = await stamp(tree);
    await expect(sync()).rejects.toMatchObject({ code: "conflict", message: expect.stringContaining("in a.") });
    expect(await stamp(tree)).toEqual(before);
    expect(await sync({ merge: true })).toMatchObject({ outcome: "conflicted", conflicts: ["a"] });
    expect(git(tree.path, "status", "--short")).toContain("UU a");
    await expect(save()).rejects.toThrow("conflict markers in a");
    await sync({ abort: true });
    expect(await stamp(tree)).toEqual(before);
    await sync({ merge: true });
    write(tree.path, { a: lines("both") });
    await save();
    expect((await land()).how).toBe("fast-forward");
    expect(["a", "b", "added"].map((path) => read(repo, path))).toEqual([lines("both"), "loose\n", "1"]);
  },
);

test("landing merges into the base's checkout around the user's own edits, or moves a base that has none", async () => {
  const { repo, tree, git, commit, land, subjects } = await started();
  commit(repo, { a: lines("base") }, "theirs");
  commit(tree.path, { a: lines("1", "task") }, "mine");
  write(repo, { b: "local\n" });
  expect(await land({ dryRun: true })).toMatchObject({ landed: false, how: "merge", commits: [{ subject: "mine" }] });
  await land();
  expect([read(repo, "a"), read(repo, "b"), (await land()).how]).toEqual([
    lines("base", "task"),
    "local\n",
    "already-landed",
  ]);
  git(repo, "switch", "-qc", "elsewhere");
  commit(tree.path, { more: "1" }, "more");
  await land({ squash: true });
  expect([subjects("main")[0], subjects("elsewhere")[0]]).toEqual(["more", "Merge branch 'bridge/task'"]);
});

test("a task goes on after a squash: the next land or sync takes only what is new", async () => {
  const { repo, tree, commit, land, sync, subjects } = await started();
  commit(tree.path, { b: "1\n" }, "one");
  commit(tree.path, { b: "2\n" }, "two");
  await land({ squash: true });
  commit(tree.path, { b: "3\n" }, "three");
  await land({ squash: true, message: "Again" });
  commit(tree.path, { b: "4\n" }, "four");
  await sync();
  expect([read(repo, "b"), subjects("bridge/task")]).toEqual(["3\n", ["four", "Again", "The title", "first"]]);
});

test.each([
  ["conflicts with main in a", "echo other > a; git commit -qam other", ""],
  ["would be overwritten", "echo local > a", ""],
  [
    "would be overwritten",
    "echo new >> .git/info/exclude; echo precious > new",
    "touch new; git add -f new; git commit -qm n",
  ],
  ["uncommitted changes: loose", "", "touch loose"],
  ["on the branch elsewhere", "", "git switch -qc elsewhere"],
  ["private files", "", "git add -f .env; git commit -qm oops; git rm -q --cached .env; git commit -qm fixed"],
  ["refusing to fetch", "GIT_SEQUENCE_EDITOR='echo break >' git rebase -qi HEAD", ""],
])("landing is refused with nothing changed: %s", async (cause, inRepo, inTask) => {
  const { repo, tree, sh, git, commit, land } = await started();
  commit(tree.path, { a: "task\n" });
  sh(repo, inRepo);
  sh(tree.path, inTask);
  const state = () => [git(repo, "for-each-ref"), contentsOf(repo)];
  const before = state();
  await expect(land()).rejects.toMatchObject({
    code: expect.stringMatching(/refused|conflict/),
    message: expect.stringContaining(cause),
  });
  expect(state()).toEqual(before);
});

test("a pull request is opened once, and updated after a sync without overwriting anyone else's push", async () => {
  const { root, repo, env, workspace, sh, git, commit, task } = workspaceFixture();
  const gh = `#!/bin/sh
    echo "$@" >> ${root}/calls
    if [ "$2" = create ]; then cat > ${root}/body; echo https://example.com/pull/1
    elif [ -e ${root}/body ]; then echo '[{"url":"https://example.com/pull/1"}]'; else echo '[]'; fi`;
  write(root, { "bin/gh": gh });
  sh(
    root,
    "chmod +x bin/gh; git clone -q --bare repo remote.git; git -C repo remote add origin ../remote.git; git clone -q remote.git clone",
  );
  const tree = await task({ dir: `${root}/clone`, base: "origin/main" });
  const land = (pr = true) =>
    workspace.land(tree.id, { env: { ...env, PATH: `${root}/bin:${env.PATH}` }, title: "Title", pr });
  commit(tree.path, { one: "1" }, "one");
  commit(tree.path, { two: "2" }, "two");
  await expect(land(false)).rejects.toThrow("not a local branch");
  expect((await land()).url).toBe("https://example.com/pull/1");
  sh(
    repo,
    "git commit -q --allow-empty -m upstream; echo 1 > up; git add up; git commit -qm up; git push -q origin main",
  );
  expect((await workspace.sync(tree.id, { env })).outcome).toBe("rebased");
  await land();
  expect(git(`${root}/remote.git`, "rev-parse", "bridge/task")).toBe(git(tree.path, "rev-parse", "HEAD"));
  const list = "pr list --head bridge/task --state open --json url\n";
  expect(read(root, "calls")).toBe(
    `${list}pr create --head bridge/task --base main --title Title --body-file -\n${list}`,
  );
  expect(read(root, "body")).toBe("- one\n- two");
  sh(repo, "git fetch -q; git switch -q bridge/task; git commit -q --allow-empty -m review; git push -q");
  await expect(land()).rejects.toThrow("rejected");
});

test("a sync onto a rewritten base replays only the task's own commits", async () => {
  const { repo, tree, sh, commit, sync, subjects } = await started();
  commit(tree.path, { mine: "1" }, "mine");
  sh(repo, "echo amended > b; git commit -qa --amend -m rewritten");
  await sync();
  expect([subjects("bridge/task"), read(tree.path, "b")]).toEqual([["mine", "rewritten"], "amended\n"]);
});

test("a hook that leaves something running does not hold a commit up", async () => {
  const { root, repo, tree, sh, save, subjects } = await started();
  write(repo, { ".git/hooks/post-commit": `#!/bin/sh\nwhile [ -e ${root} ]; do sleep 0.2; done &` });
  sh(repo, "chmod +x .git/hooks/post-commit");
  write(tree.path, { new: "" });
  await save();
  expect(subjects("bridge/task")[0]).toBe("work");
});

test("an agent can conclude a conflicted sync with git itself, after which there is nothing to abort", async () => {
  const { repo, tree, sh, commit, sync, land } = await started();
  commit(repo, { a: lines("base") });
  commit(tree.path, { a: lines("task") });
  await sync({ merge: true });
  sh(tree.path, "git checkout -q --ours a; git add a; git commit -q --no-edit");
  expect([(await sync({ abort: true })).outcome, (await land()).how]).toEqual(["nothing-to-abort", "fast-forward"]);
});

test.each([{}, { merge: true }])("a commit that takes back squashed work survives a sync with %o", async (how) => {
  const { repo, env, workspace, tenants, tree, sh, commit, sync, land } = await started();
  commit(tree.path, { feature: "1" });
  await land({ squash: true, message: "Squashed" });
  sh(tree.path, "git rm -q feature; git commit -qm undo");
  expect((await workspace.sweep({ env, tenants, dryRun: true })).worktrees).toEqual([]);
  await sync(how);
  await land({ squash: true });
  expect([tree.path, repo].map((dir) => "feature" in contentsOf(dir))).toEqual([false, false]);
});

test.each([
  ["echo 3 > feature", ["later", "squashed", "first"]],
  ["rm feature", ["later", "squashed", "first"]],
  ["true", ["squashed", "first"]],
])("after a squash made elsewhere, a sync replays only what followed it: %s", async (script, history) => {
  const { repo, tree, sh, commit, sync, subjects } = await started();
  for (const feature of ["1", "2"]) commit(tree.path, { feature });
  sh(repo, "git merge -q --squash bridge/task; git commit -qm squashed");
  sh(tree.path, `${script}; git commit -qam later || true`);
  const before = contentsOf(tree.path);
  await sync();
  expect([subjects("bridge/task"), contentsOf(tree.path)]).toEqual([history, before]);
});

test("after a squash and a merging sync, the task's edits to what the base brought are landed", async () => {
  const { repo, tree, sh, commit, sync, land } = await started();
  commit(tree.path, { feature: "1" });
  await land({ squash: true, message: "Squashed" });
  commit(repo, { b: "theirs\n", added: "1" });
  await sync({ merge: true });
  sh(tree.path, "echo mine > b; rm added; git commit -qam more");
  await land({ squash: true });
  expect([read(repo, "b"), "added" in contentsOf(repo)]).toEqual(["mine\n", false]);
});

test("in a sparse checkout, what is absent by design stays so through sync, abort, restore, undo and commit", async () => {
  const { repo, env, workspace, task, sh, git, commit, stamp } = workspaceFixture({
    a: "a\n",
    "far/x": "1",
    "far/y": "1",
  });
  const tree = await task();
  sh(tree.path, "git sparse-checkout set near");
  commit(tree.path, { a: "task\n" });
  sh(repo, "git rm -q far/y");
  commit(repo, { a: "base\n", "far/x": "2", "far/z": "1", "near/n": "1" });
  const first = await stamp(tree);
  await workspace.sync(tree.id, { env, merge: true });
  await workspace.sync(tree.id, { env, abort: true });
  expect(await stamp(tree)).toEqual(first);

  await workspace.sync(tree.id, { env, merge: true });
  write(tree.path, { a: "both\n", "other/new": "1" });
  await workspace.commit(tree.id, { env, message: "merged" });
  const second = await stamp(tree);
  await workspace.restore(tree.id, first, { env });
  await workspace.undoRestore(tree.id, { env });
  expect([await stamp(tree), Object.keys(contentsOf(tree.path))]).toEqual([second, ["a", "near/n", "other/new"]]);
  expect(git(tree.path, "ls-tree", "-r", "--name-only", "HEAD")).toBe("a\nfar/x\nfar/z\nnear/n\nother/new");
});

test("a sync moves only the submodules that the base moved and that hold no work of the task's", async () => {
  const { repo, env, workspace, task, sh, git, makeRepository } = workspaceFixture();
  const names = ["theirs", "both", "mine"];
  for (const name of names)
    sh(repo, `git submodule -q add ${makeRepository(name, { f: "1" })}; git commit -qm ${name}`);
  const tree = await task();
  for (const name of ["both", "mine"]) sh(tree.path, `git -C ${name} commit -q --allow-empty -m task`);
  for (const name of ["theirs", "both"]) {
    sh(repo, `git -C ../${name} commit -q --allow-empty -m base; git -C ${name} pull -q; git commit -qam bump`);
  }
  expect((await workspace.sync(tree.id, { env })).notices).toEqual([
    expect.stringContaining("moved both, which stays"),
  ]);
  expect(names.map((name) => git(tree.path, "-C", name, "log", "-1", "--format=%s"))).toEqual(["base", "task", "task"]);
});

test("a commit that a hook refuses leaves what was staged as it was", async () => {
  const { repo, tree, sh, stamp, save } = await started();
  sh(repo, "cd .git/hooks; printf '#!/bin/sh\\necho untidy; exit 1' > pre-commit; chmod +x pre-commit");
  sh(tree.path, "echo staged > a; git add a; echo edited > a; echo 1 > new; rm b");
  const before = await stamp(tree);
  await expect(save()).rejects.toThrow("untidy");
  expect(await stamp(tree)).toEqual(before);
});

test("a commit names what it could not take, and never points at a repository that is no submodule", async () => {
  const { tree, sh, git, save } = await started();
  sh(tree.path, "git update-index --assume-unchanged a; echo hidden > a; git init -q empty; git init -q clone");
  sh(tree.path, "git -C clone commit -q --allow-empty -m inner");
  await expect(save()).rejects.toMatchObject({ code: "refused", message: expect.stringContaining("a, clone, empty.") });
  write(tree.path, { new: "1" });
  expect((await save()).notices).toEqual([expect.stringContaining("Still not committed: a, clone, empty.")]);
  expect(git(tree.path, "show", "--format=", "--name-only")).toBe("new");
});
