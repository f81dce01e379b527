import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, watch } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { read, workspaceFixture, write } from "../../../../test/support/workspace.ts";
import { fileMoves, historyMoves, moves, play, startingFiles } from "../../../../test/support/worktree-states.ts";
import { Scanner, stampOf } from "../stamps/scanner.ts";

vi.mock("node:fs", async (original) => {
  const fs = await original();
  return { ...fs, watch: vi.fn(fs.watch) };
});

/** The stamp that a scanner with no memory and no watcher finds. */
async function scanned({ path }, env) {
  const deps = {
    fileStates: { keep() {} },
    largeFiles: new Map(),
    isSecret: () => true,
    signal: new AbortController().signal,
  };
  return stampOf(await new Scanner(path, deps).scan(env, true));
}

const scripts = {
  ...fileMoves,
  ...historyMoves,
  edit: fileMoves.write,
  revert: 'git show "HEAD:$1" > "./$1"',
  swap: "mkdir -p src deep && mv src swapping && mv deep src && mv swapping deep",
  ignore: 'printf "%s\\n" "$1" >> .gitignore',
  unignore: ": > .gitignore",
  innerIgnore: "echo '*' > src/.gitignore",
  exclude: 'printf "%s\\n" "$1" > "$(git rev-parse --git-common-dir)/info/exclude"',
  globalIgnore: 'mkdir -p ~/.config/git && printf "%s\\n" "$1" > ~/.config/git/ignore',
  attributes: "echo '* text=auto' > .gitattributes",
  crlf: 'printf "a\\r\\n" > "./$1"',
  force: 'git add -f -- ":(literal)$1"',
  checkout: "git checkout -qf --detach main",
  soft: "git reset -q --soft HEAD~",
  pack: "git pack-refs --all",
  nest: "git init -q deep",
  unnest: "rm -rf deep/.git",
};

test("through any edits in two worktrees at once, the watched stamp equals the full scan's", async () => {
  const { env, task, stamp, workspace } = workspaceFixture(startingFiles);
  const property = fc.asyncProperty(
    fc.array(fc.tuple(moves(scripts, 2), moves(fileMoves, 2)), { minLength: 12, maxLength: 12 }),
    async (rounds) => {
      const trees = [await task(), await task()];
      for (const [round, played] of rounds.entries()) {
        for (const [at, tree] of trees.entries()) play(scripts, played[(at + round) % 2], tree.path, env);
        const watched = await Promise.all(trees.map((tree) => stamp(tree, false)));
        expect(watched).toEqual(await Promise.all(trees.map((tree) => scanned(tree, env))));
      }
    },
  );
  await fc.assert(property, { seed: 9, numRuns: Number(process.env.PROPERTY_RUNS ?? 15) });
  expect(workspace.ranOutOfWatches).toBe(false);
});

test.runIf(process.platform === "linux")(
  "edits, new files and deletions are stamped without `git status`",
  async () => {
    const { root, env, sh, task, workspace } = workspaceFixture(startingFiles);
    write(root, { "bin/git": `#!/bin/sh\necho "$@" >> ${root}/calls\nPATH='${env.PATH}' exec git "$@"` });
    sh(root, "chmod +x bin/git");
    const tree = await task();
    const sight = () => workspace.sight(tree.id, { env: { ...env, PATH: `${root}/bin:${env.PATH}` } });
    const callsOf = async () => {
      write(root, { calls: "" });
      expect((await sight()).stamp).toEqual(await scanned(tree, env));
      return read(root, "calls");
    };
    await expect.poll(callsOf).toBe("");
    sh(tree.path, "echo 1 >> a.txt; echo 2 > src/new; rm src/b.txt; echo 3 > x.log; mkdir out; touch out/o");
    expect(await callsOf()).not.toContain("status");
  },
);

test("a burst past the kernel's queue in one worktree loses no edit in another", async () => {
  const { env, task, stamp } = workspaceFixture(startingFiles);
  const [noisy, quiet] = [await task(), await task()];
  for (const tree of [noisy, quiet, noisy, quiet]) await stamp(tree, false);
  const burst = 'for (let n = 0; n < 20000; n++) fs.appendFileSync((n % 2) + ".log", "x")';
  spawnSync(process.execPath, ["-e", burst], { cwd: noisy.path, env });
  write(quiet.path, { "a.txt": "edited", "new/folder": "1" });
  // The queue drains before the barrier is raised, so its marker gets through.
  await new Promise((resolve) => setTimeout(resolve, 20));
  expect(await stamp(quiet, false)).toEqual(await scanned(quiet, env));
  write(quiet.path, { "new/folder": "2" });
  expect(await stamp(quiet, false)).toEqual(await scanned(quiet, env));
});

test.runIf(process.platform === "linux")(
  "when watches run out, stamps stay true and the lack is reported",
  async () => {
    const { env, task, stamp, workspace } = workspaceFixture();
    const tree = await task();
    const { watch: real } = await vi.importActual("node:fs");
    vi.mocked(watch).mockImplementation((folder, ...rest) => {
      if (`${folder}`.endsWith("/src")) throw Object.assign(new Error("no watches left"), { code: "ENOSPC" });
      return real(folder, ...rest);
    });
    onTestFinished(() => void vi.mocked(watch).mockImplementation(real));
    await stamp(tree, false);
    write(tree.path, { "src/b.txt": "edited" });
    expect([await stamp(tree, false), workspace.ranOutOfWatches]).toEqual([await scanned(tree, env), true]);
  },
);

test.runIf(process.platform === "linux")(
  "a watched checkout can be reclaimed, and its watches go with it",
  async () => {
    const { task, stamp, reclaim, commit } = workspaceFixture();
    const count = () =>
      readdirSync("/proc/self/fdinfo").flatMap((fd) => {
        try {
          return readFileSync(join("/proc/self/fdinfo", fd), "utf8").match(/^inotify /gm) ?? [];
        } catch {
          return [];
        }
      }).length;
    const tree = await task();
    commit(tree.path, { "x/y": "1" });
    await stamp(tree, false);
    write(tree.path, { "x/y": "2" });
    await stamp(tree, false);
    write(tree.path, { "x/y": "1" });
    const watching = count();
    expect([(await reclaim(tree)).reasons, watching - count()]).toEqual([[], 3]);
  },
);
