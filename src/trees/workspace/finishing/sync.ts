import type { Environment } from "../../../contract/caller.ts";
import { BridgeError } from "../../../contract/errors.ts";
import type { WorktreeId } from "../../../contract/ids.ts";
import type { Synced } from "../../../contract/workspace.ts";
import { updateSubmodules } from "../checkouts/checkout.ts";
import { type Context, exclusively } from "../context.ts";
import { applyChange, dropChange, type Edit, fileAt, readJournal } from "../files/change.ts";
import { withScratch } from "../files/disk.ts";
import { fileEntries, isConflicted, isCopy, type Look, lookAt, stagedEntries, workOf } from "../files/look.ts";
import { reverseChange } from "../files/restore.ts";
import { editsFor } from "../files/tree-edits.ts";
import { flushed, Git } from "../git/git.ts";
import { gitlinkMode } from "../git/index-listing.ts";
import { treeChanges } from "../git/objects.ts";
import { displayPath, type GitPath, namePaths } from "../git/paths.ts";
import { leftOutBySparse } from "../git/sparse.ts";
import { commitAsBridge, commitAsUser, linesOf, mergeCommits, mergeSince, treeOf, writeTree } from "../git/trees.ts";
import { requireCheckout, type WorktreeRecord } from "../inventory.ts";
import {
  addsNothing,
  remoteOf,
  requireBaseRef,
  requireOwnBranch,
  requireTip,
  shortName,
  tipForMerging,
} from "./base.ts";

/** `signal` gives up on a fetch. */
export type SyncOptions = { env: Environment; merge?: boolean; signal?: AbortSignal };

/** Where the branch goes. With conflicts it stays, and `head` is null. */
type History = { head: string | null; outcome: Synced["outcome"]; conflicts: GitPath[] };

/**
 * Brings the base's new commits into the task. The new history, index and files are all worked out as git objects
 * first, so uncommitted work needs no stash and a conflict can refuse with nothing changed.
 */
export function sync(context: Context, id: WorktreeId, o: SyncOptions): Promise<Synced> {
  return exclusively(context, id, async (worktree) => {
    requireCheckout(worktree);
    const baseRef = requireBaseRef(worktree);
    const base = shortName(baseRef);
    const ref = `refs/heads/${requireOwnBranch(worktree)}`;
    const notices = await fetchBase(context, worktree, o);
    const look = await lookAt(context, worktree, o.env);
    const git = look.git.with({ config: [flushed] });
    const [head, tip] = [await requireTip(git, ref), await requireTip(git, baseRef)];
    const unresolved = workOf(look).filter(isConflicted);
    if (unresolved.length > 0) {
      const message = `Conflicts are still open in ${namePaths(unresolved.map(({ path }) => path))}.`;
      throw new BridgeError("conflict", message, "Resolve them and run `bridge commit`, or run `bridge sync --abort`.");
    }
    if (await git.isAncestor(tip, head)) return { base, outcome: "up-to-date", conflicts: [], notices };

    const theirs = await tipForMerging(git, worktree, tip, head);
    const history = await newHistory(git, worktree, { head, tip, theirs }, o.merge);
    const carried = await carryWork(context, { ...look, git }, head, history.head, theirs);
    const conflicts = [...new Set([...history.conflicts, ...carried.conflicts])];
    if (conflicts.length > 0 && !o.merge) {
      const hint = "Run `bridge sync --merge` to get conflict markers, which you or the agent can resolve.";
      throw new BridgeError("conflict", `The task conflicts with ${base} in ${namePaths(conflicts)}.`, hint);
    }
    const refs = history.head
      ? { branch: { name: ref, before: head, after: history.head } }
      : { mergeHead: { before: null, after: tip } };
    const isOpen = conflicts.length > 0;
    const record = (change: string) => ({
      copies: carried.copies,
      conflictedSync: isOpen ? change : undefined,
      baseCommit: isOpen ? worktree.baseCommit : tip,
    });
    const journal = await applyChange(context, look, { edits: carried.edits, ...refs }, { announce: "synced", record });
    if (!isOpen) await dropChange(context, journal.id);
    // Refreshed now, the new files are not read again by every later scan.
    await git.attempt(["update-index", "-q", "--unmerged", "--refresh"]);
    notices.push(...(await moveSubmodules(look, carried.submodules)));
    return { base, outcome: isOpen ? "conflicted" : history.outcome, conflicts: conflicts.map(displayPath), notices };
  });
}

/** Checks out the base's commit in each of `moved`, except where the task has uncommitted work of its own. */
async function moveSubmodules({ git, dirty }: Look, moved: GitPath[]): Promise<string[]> {
  const [busy, clean] = [moved.filter((path) => dirty.get(path)), moved.filter((path) => !dirty.get(path))];
  const notices = clean.length > 0 ? await updateSubmodules(git.dir, git.env, clean.map(displayPath)) : [];
  if (busy.length === 0) return notices;
  return [...notices, `The base moved ${namePaths(busy)}, which stays as it is: it holds uncommitted work.`];
}

async function fetchBase(context: Context, worktree: WorktreeRecord, { env, signal }: SyncOptions): Promise<string[]> {
  const baseRef = requireBaseRef(worktree);
  const git = Git.at(worktree.path, env);
  const source = baseRef.startsWith("refs/remotes/") && (await remoteOf(git, baseRef));
  if (!source) return [];
  const args = [
    "fetch",
    "--quiet",
    "--no-write-fetch-head",
    "--",
    source.remote,
    `+refs/heads/${source.name}:${baseRef}`,
  ];
  const { code, stderr } = await context.locks.run(`fetch ${worktree.commonDir}`, () => git.attempt(args, { signal }));
  return code === 0 ? [] : [`Could not fetch from ${source.remote}, so this used what was last fetched: ${stderr}`];
}

async function newHistory(
  git: Git,
  worktree: WorktreeRecord,
  { head, tip, theirs }: Record<"head" | "tip" | "theirs", string>,
  merges = false,
): Promise<History> {
  if (await git.isAncestor(head, tip)) return { head: tip, outcome: "fast-forwarded", conflicts: [] };
  const { baseRef, baseCommit, ownBranch } = worktree;
  // What the task started from is not its work, even if the base has been rewritten since.
  const start = baseCommit && (await git.commitOf(baseCommit)) ? [`^${baseCommit}`] : [];
  const commits = await git.lines(["rev-list", "--reverse", "--topo-order", "--parents", head, `^${theirs}`, ...start]);
  // A rebase would throw away the resolutions that earlier merges hold.
  if (!merges && commits.every((line) => line.split(" ").length === 2)) return replay(git, commits, tip);
  const { tree, conflicts } = await mergeCommits(git, head, theirs);
  if (conflicts.size > 0) return { head: null, outcome: "conflicted", conflicts: [...conflicts.keys()] };
  const message = `Merge ${shortName(`${baseRef}`)} into ${ownBranch}\n`;
  return { head: await commitAsUser(git, tree, [head, tip], message), outcome: "merged", conflicts: [] };
}

/** Each of `commits` is its id and its parent's. One whose changes the base already has is dropped. */
async function replay(git: Git, commits: string[], tip: string): Promise<History> {
  let head = tip;
  for (const [at, line] of commits.entries()) {
    const [commit = "", parent = ""] = line.split(" ");
    const { tree, conflicts } = await mergeSince(git, parent, head, commit);
    if (conflicts.size > 0) {
      const rest = await afterSquash(git, commits.slice(at), tip);
      return rest ? replay(git, rest, tip) : { head: null, outcome: "conflicted", conflicts: [...conflicts.keys()] };
    }
    if (tree === (await treeOf(git, head))) continue;
    const format = ["--no-commit-header", "--encoding=UTF-8", "--date=raw", "--format=%an%x00%ae%x00%ad%x00%B"];
    const [name = "", email = "", date = "", message = ""] = (
      await git.text(["rev-list", "-1", ...format, commit])
    ).split("\0");
    const env = { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: `@${date}` };
    head = await commitAsUser(git.with({ env }), tree, [head], `${message.trimEnd()}\n`);
  }
  return { head, outcome: "rebased", conflicts: [] };
}

/** A commit conflicts with a squash that also holds later ones. These are the commits past that, if there is one. */
async function afterSquash(git: Git, commits: string[], tip: string): Promise<string[] | null> {
  for (const [at, line] of commits.entries()) {
    if (await addsNothing(git, tip, line.slice(0, line.indexOf(" ")))) return commits.slice(at + 1);
  }
  return null;
}

/** The edits that carry the index and the files from `head` over to `newHead`, or into an open merge with `tip`. */
function carryWork(context: Context, look: Look, head: string, newHead: string | null, tip: string) {
  const { git, worktree } = look;
  return withScratch(context.home, async (scratch) => {
    const work = workOf(look);
    const carry = async (tree: string) => {
      const merge = newHead
        ? await mergeSince(git, head, tree, newHead)
        : await mergeCommits(git, await commitAsBridge(git, tree, [head], "uncommitted"), tip);
      return { conflicts: merge.conflicts, changes: await treeChanges(git, tree, merge.tree) };
    };
    const index = await carry(await writeTree(git, scratch, head, stagedEntries(work)));
    const files = await carry(await writeTree(git, scratch, head, await fileEntries(git, scratch, work)));

    const { edits, inTheWay } = await editsFor(worktree.path, files.changes);
    const blocked: GitPath[] = [];
    for (const path of inTheWay) {
      const isUnchangedCopy =
        isCopy(worktree, path) && (await fileAt(git.dir, path))?.content === worktree.copies[path];
      if (!isUnchangedCopy) blocked.push(path);
    }
    if (blocked.length > 0) {
      const message = `The base has files where the checkout has ignored or copied ones: ${namePaths(blocked)}.`;
      throw new BridgeError("conflict", message, "Move those away and sync again.");
    }
    const byPath = new Map<GitPath, Edit>(edits.map((edit) => [edit.path, edit]));
    const setLines = (path: GitPath, lines: string[]) => byPath.set(path, { ...byPath.get(path), path, index: lines });
    for (const [path, { after }] of index.changes) setLines(path, linesOf(after));
    const added = [...index.changes].flatMap(([path, { before, after }]) => (before ? [] : [[path, after] as const]));
    for (const path of await leftOutBySparse(git, scratch, new Map(added))) {
      byPath.set(path, { ...byPath.get(path), path, tag: "S" });
    }
    const conflicts = new Map([...index.conflicts, ...files.conflicts]);
    for (const [path, lines] of conflicts) setLines(path, lines);
    return {
      edits: [...byPath.values()],
      conflicts: [...conflicts.keys()],
      // What the base now tracks is no longer a copy.
      copies: Object.fromEntries(Object.entries(worktree.copies).filter(([path]) => !index.changes.get(path)?.after)),
      submodules: [...index.changes].flatMap(([path, { after }]) => (after?.mode === gitlinkMode ? path : [])),
    };
  });
}

/** Takes back a sync that left conflicts. */
export function abortSync(context: Context, id: WorktreeId, env: Environment): Promise<Synced> {
  return exclusively(context, id, async (worktree) => {
    const look = await lookAt(context, worktree, env);
    const synced = { base: shortName(requireBaseRef(worktree)), conflicts: [], notices: [] };
    const journal = worktree.conflictedSync && readJournal(context, worktree.conflictedSync);
    const merging = await look.git.commitOf("MERGE_HEAD");
    if (!journal || !(journal.branch ? journal.branch.after === look.head : journal.mergeHead?.after === merging)) {
      requireOwnBranch({ ...worktree, conflictedSync: undefined });
      return { ...synced, outcome: "nothing-to-abort" };
    }
    const record = () => ({ conflictedSync: undefined });
    const { savedIn } = await reverseChange(context, look, journal.id, { announce: "sync aborted", record });
    return { ...synced, outcome: "aborted", notices: savedIn ? [`Edits made since the sync are in ${savedIn}.`] : [] };
  });
}
