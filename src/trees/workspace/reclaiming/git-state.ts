import { existsSync, readdirSync } from "node:fs";
import { join, relative } from "node:path";
import type { Environment } from "../../../contract/caller.ts";
import { filesUnder } from "../files/disk.ts";
import { Git } from "../git/git.ts";
import { readIfPresent } from "../git/layout.ts";
import { operationFiles, operationIn } from "../git/operations.ts";

/** Settings of one checkout, which reclaiming saves and reopening puts back. */
export const carriedFiles = ["config.worktree", "info/sparse-checkout"];

/** What else git keeps for one checkout and can do without. The commits that some of these name get anchored. */
const dispensable = new Set([
  ...["HEAD", "ORIG_HEAD", "FETCH_HEAD", "REBASE_HEAD", "AUTO_MERGE", "COMMIT_EDITMSG", "TAG_EDITMSG", "MERGE_RR"],
  ...["MERGE_MSG", "MERGE_MODE", "SQUASH_MSG", "commondir", "gitdir", "index", "logs/HEAD", "locked", "gc.log"],
]);

/** What only the git directory of one checkout holds. */
export type GitState = {
  lock: string | null;
  operation: string | null;
  /** Files that Bridge does not recognise, such as a lock or a per-worktree ref. */
  unknown: string[];
  /** Submodules that hold commits, stashes or operations of their own. */
  submodules: string[];
};

export async function readGitState(gitDir: string, env: Environment): Promise<GitState> {
  const operation = operationIn(gitDir);
  const isExplained = (name: string) =>
    name === "modules" ||
    /^(sharedindex\.|fsmonitor)/.test(name) ||
    (!!operation && (name in operationFiles || /^(BISECT|MERGE)_/.test(name)));
  const unknown = readdirSync(gitDir, { withFileTypes: true })
    .filter(({ name }) => !isExplained(name))
    .flatMap((entry) => (entry.isDirectory() ? [...filesUnder(gitDir, entry.name)] : entry.name))
    .filter((file) => !dispensable.has(file) && !carriedFiles.includes(file));
  const submodules: string[] = [];
  for (const dir of repositoriesUnder(join(gitDir, "modules"))) {
    if (await holdsOwnWork(dir, env)) submodules.push(relative(join(gitDir, "modules"), dir));
  }
  return { lock: readIfPresent(join(gitDir, "locked")), operation, unknown, submodules };
}

function* repositoriesUnder(dir: string): Generator<string> {
  if (!existsSync(dir)) return;
  if (existsSync(join(dir, "HEAD"))) {
    yield dir;
    yield* repositoriesUnder(join(dir, "modules"));
    return;
  }
  for (const entry of readdirSync(dir, { withFileTypes: true })) {
    if (entry.isDirectory()) yield* repositoriesUnder(join(dir, entry.name));
  }
}

async function holdsOwnWork(gitDir: string, env: Environment): Promise<boolean> {
  if (operationIn(gitDir) || existsSync(join(gitDir, "worktrees"))) return true;
  const git = Git.at(gitDir, env).with({ env: { GIT_DIR: gitDir, GIT_WORK_TREE: gitDir } });
  // Tags came with the clone. A commit made here is in a reflog, whether or not it was tagged.
  const local = await git.lines(["rev-list", "-1", "--exclude=refs/tags/*", "--all", "--reflog", "--not", "--remotes"]);
  return local.length > 0;
}

/** Gives a ref to each commit that only this checkout's HEAD, its log or its own refs lead to. Returns the refs. */
export async function anchorCommits(git: Git, gitDir: string, slug: string): Promise<string[]> {
  const inLog = (file: string) =>
    (readIfPresent(file) ?? "").match(/(?<=^|^[0-9a-f]+ )(?!0+ )[0-9a-f]{40,64}(?= )/gm) ?? [];
  const logged = await git.lines(["rev-list", "--walk-reflogs", "--branches"]);
  const own = await git.lines([
    "for-each-ref",
    "--format=%(objectname)",
    "refs/worktree",
    "refs/bisect",
    "refs/rewritten",
  ]);
  // What a branch's log remembers, such as an amended commit, stays when the checkout goes.
  const remembered = new Set(logged);
  const tips = [...inLog(join(gitDir, "logs/HEAD")).filter((id) => !remembered.has(id)), ...own, "HEAD"];
  const reachable = ["--not", "--branches", "--tags", "--remotes", "--glob=refs/bridge/*"];
  const args = ["rev-list", "--parents", "--ignore-missing", "--stdin", ...reachable];
  const lost = (await git.lines(args, { input: `${[...new Set(tips)].join("\n")}\n` })).map((line) => line.split(" "));
  const parents = new Set(lost.flatMap((ids) => ids.slice(1)));
  const refs = lost.flatMap(([id = ""]) =>
    parents.has(id) ? [] : [[`refs/bridge/kept/${slug}/${id.slice(0, 12)}`, id]],
  );
  if (refs.length > 0)
    await git.run(["update-ref", "--stdin"], { input: refs.map((ref) => `update ${ref.join(" ")}\n`).join("") });
  return refs.map(([name = ""]) => name);
}
