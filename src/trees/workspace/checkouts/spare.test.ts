import { statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { contentsOf, read, workspaceFixture, write } from "../../../../test/support/workspace.ts";

async function withSpare() {
  const config = { retention: { spare: true } };
  const fixture = workspaceFixture({ same: "1\n", changes: "1\n", goes: "1\n" }, config);
  const { store, task } = fixture;
  await task();
  const find = () => store.get("SELECT path FROM worktrees WHERE kind = 'spare' AND phase = 'present'")?.path;
  await expect.poll(find, { timeout: 30_000 }).toBeDefined();
  return { ...fixture, config, spare: find(), writtenAt: statSync(join(find(), "same")).mtimeMs };
}

test.each([
  ["a newer commit", true, "echo 2 > changes; git mv goes came; git commit -qam newer"],
  ["new attributes", false, "echo '* eol=crlf' > .gitattributes; git add -A; git commit -qm crlf"],
  ["new settings", false, "git config core.autocrlf true"],
  ["an edit to the spare", false, "for f in ../home/worktrees/*/.spare-*/same; do echo tampered > $f; done"],
])(
  "after %s, a task that is offered the spare is identical to a fresh `git worktree add`",
  async (_, isTaken, script) => {
    const { root, repo, task, sh, git, writtenAt } = await withSpare();
    write(repo, { ".git/hooks/post-checkout": '#!/bin/sh\necho "$@" >> hooked' });
    sh(repo, `chmod +x .git/hooks/post-checkout; ${script}`);
    const tree = await task();
    git(repo, "worktree", "add", "-q", "../fresh");
    const state = (dir) => [contentsOf(dir), git(dir, "ls-files", "--stage", "-v"), git(dir, "status", "--short")];
    expect(state(tree.path)).toEqual(state(join(root, "fresh")));
    const wasTaken = statSync(join(tree.path, "same")).mtimeMs === writtenAt;
    expect([read(tree.path, "hooked").split("\n").length, wasTaken]).toEqual([2, isTaken]);
  },
);

test("the spare is listed, and is the first that retention takes", async () => {
  const { env, workspace, tenants, config, spare } = await withSpare();
  expect(await workspace.list({ env, tenants })).toMatchObject([{ kind: "task" }, { kind: "spare", path: spare }]);
  config.retention.max_checkouts = 1;
  expect((await workspace.sweep({ env, tenants })).worktrees).toMatchObject([{ path: spare, reclaimed: true }]);
  expect(await workspace.list({ env, tenants })).toMatchObject([{ kind: "task" }]);
});
