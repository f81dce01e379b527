import { BridgeError } from "../../../contract/errors.ts";
import { forkPoint } from "../files/diff.ts";
import type { Git } from "../git/git.ts";
import { requireLayout } from "../git/layout.ts";
import { operationIn } from "../git/operations.ts";
import { commitAsBridge, mergeCommits, treeOf } from "../git/trees.ts";
import { observe, type WorktreeRecord } from "../inventory.ts";

export function shortName(ref: string): string {
  return ref.replace(/^refs\/(heads|remotes)\//, "");
}

export function requireBaseRef({ baseRef, kind, slug }: WorktreeRecord): string {
  if (baseRef) return baseRef;
  if (kind === "worker")
    throw new BridgeError("refused", `${slug} is a worker, so it has no base.`, "Use `bridge adopt`.");
  const cause = kind === "here" ? "works in your own folder, so it has no base" : "was started from no branch";
  throw new BridgeError("refused", `${slug} ${cause}.`, "Merge with git itself.");
}

export async function requireTip(git: Git, ref: string): Promise<string> {
  const tip = await git.commitOf(ref);
  if (tip) return tip;
  throw new BridgeError(
    "refused",
    `The branch ${shortName(ref)} no longer exists.`,
    "Make it again, or use git itself.",
  );
}

/** The task's branch, provided that it is what is checked out and that git is in the middle of nothing. */
export function requireOwnBranch(worktree: WorktreeRecord): string {
  const { path, ownBranch, state } = worktree;
  const operation = state === "present" && operationIn(requireLayout(path).gitDir);
  if (operation) {
    const hint = worktree.conflictedSync
      ? "Resolve it and run `bridge commit`, or run `bridge sync --abort`."
      : "Finish or abort it with git.";
    throw new BridgeError("refused", `A ${operation} is in progress in ${path}.`, hint);
  }
  const { branch } = observe(worktree);
  if (branch && branch === ownBranch) return branch;
  const message = `The checkout is on ${branch ? `the branch ${branch}` : "a detached HEAD"}, not on ${ownBranch}.`;
  throw new BridgeError(
    "refused",
    message,
    `Bring the work to ${ownBranch} and switch to it, or merge with git itself.`,
  );
}

/** The remote that a base lives on, and its name there. */
export async function remoteOf(git: Git, baseRef: string): Promise<{ remote: string; name: string } | null> {
  const name = shortName(baseRef);
  const remotes = await git.lines(["remote"]);
  if (baseRef.startsWith("refs/remotes/")) {
    const remote = remotes.findLast((candidate) => name.startsWith(`${candidate}/`));
    return remote ? { remote, name: name.slice(remote.length + 1) } : null;
  }
  const [upstream, merge] = await Promise.all(
    ["remote", "merge"].map((key) => git.ask(["config", `branch.${name}.${key}`])),
  );
  if (upstream && remotes.includes(upstream)) return { remote: upstream, name: merge ? shortName(merge) : name };
  const remote = remotes.length === 1 ? remotes[0] : remotes.find((candidate) => candidate === "origin");
  return remote ? { remote, name } : null;
}

/**
 * The base's tip as a merge with `head` must see it. A squash leaves git no record of what the base already has, so
 * this is then a stand-in that also has the squashed commit as a parent.
 */
export async function tipForMerging(git: Git, { landed }: WorktreeRecord, tip: string, head: string): Promise<string> {
  if (!landed || !(await holds(git, tip, landed.commit)) || !(await holds(git, head, landed.head))) return tip;
  const isKnownToGit = (await holds(git, tip, landed.head)) || (await holds(git, head, landed.commit));
  return isKnownToGit ? tip : commitAsBridge(git, `${tip}^{tree}`, [tip, landed.head], "squashed");
}

/** Like `isAncestor`, for a commit that garbage collection may have taken. */
async function holds(git: Git, history: string, commit: string): Promise<boolean> {
  return !!(await git.commitOf(commit)) && git.isAncestor(commit, history);
}

/** Whether merging `head` would add nothing to `tip`. */
export async function addsNothing(git: Git, tip: string, head: string): Promise<boolean> {
  if (!(await git.ask(["merge-base", tip, head]))) return false;
  const { tree, conflicts } = await mergeCommits(git, tip, head);
  return conflicts.size === 0 && tree === (await treeOf(git, tip));
}

/** Whether the task made commits and its base, or that base's upstream, holds them: merged, rebased or squashed. */
export async function isMerged(git: Git, worktree: WorktreeRecord, head: string): Promise<boolean> {
  const { baseRef, baseCommit, landed } = worktree;
  if (!baseRef || head === baseCommit) return false;
  const [upstream] = await git.lines(["for-each-ref", "--format=%(upstream)", baseRef]);
  for (const ref of upstream ? [baseRef, upstream] : [baseRef]) {
    const tip = await git.commitOf(ref);
    if (!tip) continue;
    if (landed?.head === head && (await holds(git, tip, landed.commit))) return true;
    if (await addsNothing(git, await tipForMerging(git, worktree, tip, head), head)) return true;
    // The base may have changed the same lines again since a squash, so look for a commit with the same patch.
    const fork = await forkPoint(git, { ...worktree, baseRef: ref }, head);
    const squashed = await commitAsBridge(git, `${head}^{tree}`, [fork], "squashed");
    if ((await git.lines(["cherry", tip, squashed, `${fork}`]))[0]?.startsWith("-")) return true;
  }
  return false;
}
