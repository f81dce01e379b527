import { existsSync } from "node:fs";
import type { Environment } from "../../../contract/caller.ts";
import { BridgeError } from "../../../contract/errors.ts";
import type { Stamp } from "../../../contract/stamps.ts";
import type { FileDiff } from "../../../contract/workspace.ts";
import { forEachPaced } from "../../../system/pace.ts";
import { commonDirOf, repositoryGit } from "../checkouts/checkout.ts";
import type { Context } from "../context.ts";
import type { Git } from "../git/git.ts";
import { gitlinkMode } from "../git/index-listing.ts";
import { displayPath, type GitPath, onDisk, splitRecords, statOf } from "../git/paths.ts";
import { type Entries, withPrivateObjects, writeTree } from "../git/trees.ts";
import type { WorktreeRecord } from "../inventory.ts";
import { comparePaths, type Moment, type Version } from "../stamps/compare.ts";
import { DirtyState } from "../stamps/dirty-state.ts";
import { maxStoredBytes } from "../stamps/file-states.ts";
import { withScratch } from "./disk.ts";
import { fileEntries, isCopy, type Look, type Loose, lookAt, storeFiles, toLook, workOf } from "./look.ts";

/** `only` limits the answer to those paths. `patches: false` gives only the list and its counts. */
export type DiffOptions = { env: Environment; patches?: boolean; only?: string[] };

const maxCountedFiles = 1000;
const maxPatchBytes = 2 * 1024 * 1024;
const maxTotalPatchBytes = 32 * 1024 * 1024;

/** Where the worktree's own work begins: the newest commit of its base that `head` holds. */
export async function forkPoint(git: Git, { baseRef, baseCommit }: WorktreeRecord, head: string | null) {
  const bases = [baseRef && (await git.commitOf(baseRef)), baseCommit].flatMap((commit) => commit || []);
  return head && bases.length > 0 ? ((await git.ask(["merge-base", head, ...bases])) ?? baseCommit) : baseCommit;
}

/** The commit that stands for a worktree whose checkout was reclaimed. */
export async function reclaimedHead(git: Git, { branch, head, slug }: WorktreeRecord): Promise<string> {
  const commit = (branch && (await git.commitOf(`refs/heads/${branch}`))) || (head && (await git.commitOf(head)));
  if (commit) return commit;
  throw new BridgeError("refused", `The branch of ${slug} and its commits were deleted.`, "See `git reflog`.");
}

/** All that the worktree has changed since it left its base, committed or not. */
export async function diffFromBase(
  context: Context,
  worktree: WorktreeRecord,
  o: DiffOptions,
  seen?: Look | null,
): Promise<FileDiff[]> {
  if (worktree.state === "reclaimed") {
    const git = repositoryGit(worktree, o.env);
    const head = await reclaimedHead(git, worktree);
    return withoutCopies(await diffTrees(git, (await forkPoint(git, worktree, head)) ?? head, head, o), worktree);
  }
  const look = seen ?? (await lookAt(context, worktree, o.env));
  return withoutCopies(await diffSince(context, look, await baseOf(look), o), worktree);
}

/** Every turn ends with this, so it waits no longer than a stamp does, and counts no lines in a vast change. */
export async function changeSize(context: Context, worktree: WorktreeRecord, env: Environment) {
  const scan = worktree.state === "reclaimed" ? null : await context.stamper.scanInTime(worktree, { env });
  const look = scan && toLook(worktree, env, scan);
  if (look && look.dirty.size > maxCountedFiles) {
    const changed = await comparePaths(look.git, await baseOf(look), look);
    return {
      files: changed.filter((c) => c.fileDiffers && !isCopy(worktree, c.path)).length,
      added: null,
      deleted: null,
    };
  }
  const files = await diffFromBase(context, worktree, { env, patches: false }, look);
  const total = (count: "added" | "deleted") => files.reduce((sum, file) => sum + (file[count] ?? 0), 0);
  return { files: files.length, added: total("added"), deleted: total("deleted") };
}

async function baseOf({ git, worktree, head }: Look): Promise<Moment> {
  return { head: await forkPoint(git, worktree, head), dirty: DirtyState.clean };
}

function withoutCopies(files: FileDiff[], ...worktrees: WorktreeRecord[]): FileDiff[] {
  const copies = new Set(worktrees.flatMap(({ copies }) => Object.keys(copies).map(displayPath)));
  return files.filter(({ path }) => !copies.has(path));
}

/** The files as `stamp` saw them. Refuses if Bridge or git no longer has what that takes. */
export async function momentOf(context: Context, look: Look, stamp: Stamp): Promise<Moment> {
  const dirty = await context.pathLists.load(stamp.dirty, look.dirty);
  if (!dirty) throw new BridgeError("refused", "That entry's list of files is not kept.", "Choose another entry.");
  if (stamp.head && stamp.head !== look.head && !(await look.git.commitOf(stamp.head))) {
    throw new BridgeError("refused", `The repository no longer has commit ${stamp.head}.`, "Choose another entry.");
  }
  return { head: stamp.head, dirty };
}

export async function diffFromStamp(context: Context, worktree: WorktreeRecord, stamp: Stamp, o: DiffOptions) {
  const look = await lookAt(context, worktree, o.env);
  return diffSince(context, look, await momentOf(context, look, stamp), o);
}

/** What turns the files of `other` into those of `worktree`. */
export function diffWorktrees(context: Context, worktree: WorktreeRecord, other: WorktreeRecord, o: DiffOptions) {
  if (worktree.repository !== other.repository) {
    const message = `${worktree.slug} and ${other.slug} are in different repositories.`;
    throw new BridgeError("refused", message, "Compare two tasks of one repository.");
  }
  return withScratch(context.home, async (scratch) => {
    const isolate = (git: Git) => withPrivateObjects(git, commonDirOf(worktree), scratch);
    const shared = isolate(repositoryGit(worktree, o.env));
    const filesOf = async (side: WorktreeRecord) => {
      if (side.state === "reclaimed") return reclaimedHead(shared, side);
      const look = await lookAt(context, side, o.env);
      const git = isolate(look.git);
      return writeTree(git, scratch, look.head, await fileEntries(git, scratch, workOf(look)));
    };
    return withoutCopies(await diffTrees(shared, await filesOf(other), await filesOf(worktree), o), worktree, other);
  });
}

/** Builds two trees of only the paths that differ, so the cost follows the change and not the repository. */
async function diffSince(context: Context, look: Look, moment: Moment, o: DiffOptions): Promise<FileDiff[]> {
  const { worktree } = look;
  const only = o.only && new Set(o.only);
  const unshown: FileDiff[] = [];
  const sides = [0, 1].map(() => ({ entries: new Map() as Entries, loose: [] as Loose[] }));
  await forEachPaced(await comparePaths(look.git, moment, look), ({ path, before, now, fileDiffers }) => {
    if (!fileDiffers || (only && !only.has(displayPath(path)))) return;
    const omitted = whyUnshown(context, worktree, path, before, now);
    if (omitted) {
      const change = !before ? "added" : !now ? "deleted" : "modified";
      unshown.push({ path: displayPath(path), change, added: null, deleted: null, patch: null, omitted });
      return;
    }
    // Stored bytes never went through git's filters, so neither may what they are compared with.
    const raw = !!before && "content" in before;
    const file = onDisk(worktree.path, path);
    if (raw) sides[0]?.loose.push({ path, raw, mode: before.mode, file: storedFile(context, before.content) });
    else if (before && "oid" in before) sides[0]?.entries.set(path, before);
    if (now && "oid" in now && !(raw && statOf(file))) sides[1]?.entries.set(path, now);
    else if (now) sides[1]?.loose.push({ path, raw, mode: now.mode, file });
  });
  if (sides.every(({ entries, loose }) => entries.size + loose.length === 0)) return unshown;
  return withScratch(context.home, async (scratch) => {
    const git = withPrivateObjects(look.git, commonDirOf(worktree), scratch);
    const trees: string[] = [];
    for (const { entries, loose } of sides) {
      trees.push(
        await writeTree(git, scratch, null, new Map([...entries, ...(await storeFiles(git, scratch, loose))])),
      );
    }
    // With no index to load, git answers sooner; attributes still come from the checkout.
    const files = await diffTrees(git.with({ env: { GIT_INDEX_FILE: `${scratch}/none` } }), ...(trees as Pair), o);
    return files.concat(unshown).sort((a, b) => (a.path < b.path ? -1 : 1));
  });
}

type Pair = [string, string];

function storedFile(context: Context, content: string): Buffer {
  return Buffer.from(context.fileStates.fileOf(content));
}

function whyUnshown(
  context: Context,
  tree: WorktreeRecord,
  path: GitPath,
  before: Version | null,
  now: Version | null,
) {
  if (isCopy(tree, path)) return "a copy from your checkout, which Bridge never stores";
  if ([before, now].some((side) => side?.mode === gitlinkMode && "content" in side)) return "a repository of its own";
  if (before && "content" in before && !existsSync(storedFile(context, before.content))) {
    return "its earlier content is not kept";
  }
  return now && (statOf(onDisk(tree.path, path))?.size ?? 0) > maxStoredBytes ? "over 10 MiB" : null;
}

export async function diffTrees(git: Git, from: string, to: string, o: Omit<DiffOptions, "env">): Promise<FileDiff[]> {
  const command = ["diff-tree", "-r", "--find-renames", "--ignore-submodules=none", from, to];
  const [listing, patches] = await Promise.all([
    git.run([...command, "-z", "--raw", "--numstat"]),
    o.patches === false ? null : readPatches(git, command),
  ]);
  const files: FileDiff[] = [];
  const records = splitRecords(listing);
  const nextPath = () => displayPath(records.next().value);
  let counted = 0;
  await forEachPaced(records, (record) => {
    if (record.startsWith(":")) {
      const status = record.split(" ")[4]?.[0] ?? "";
      const change = ({ A: "added", D: "deleted", R: "renamed" } as const)[status] ?? "modified";
      const oldPath = status === "R" ? { oldPath: nextPath() } : {};
      // Git writes a change of type, such as from a file to a link, as two patches.
      const parts = Array.from({ length: status === "T" ? 2 : 1 }, () => patches?.next().value);
      const patch = parts.every((part) => typeof part === "string") ? parts.join("") : null;
      const omitted = patches && patch === null ? { omitted: "the patch is too large to show" } : {};
      files.push({ path: nextPath(), ...oldPath, change, added: null, deleted: null, patch, ...omitted });
      return;
    }
    const [added, deleted] = record.split("\t").map((count) => (count === "-" ? null : Number(count)));
    const file = files[counted++];
    if (file) Object.assign(file, { added, deleted });
    // The counts of a rename are followed by both of its paths again.
    for (let skip = file?.change === "renamed" ? 2 : 0; skip > 0; skip--) records.next();
  });
  const only = o.only && new Set(o.only);
  return only ? files.filter(({ path }) => only.has(path)) : files;
}

/** Each file's patch in order, or null for one that is too large. Memory stays within the limits. */
async function readPatches(git: Git, command: string[]): Promise<Iterator<string | null, undefined>> {
  const header = "\ndiff --git ";
  const patches: (string | null)[] = [];
  let [text, total, isCut] = ["", 0, false];
  const finish = (patch: string) => {
    const fits = !isCut && patch.length <= maxPatchBytes && total + patch.length <= maxTotalPatchBytes;
    if (fits) total += patch.length;
    patches.push(fits ? displayPath(patch) : null);
    isCut = false;
  };
  const onStdout = (chunk: Buffer) => {
    const searched = Math.max(0, text.length - header.length);
    text += chunk.toString("latin1");
    for (let at = text.indexOf(header, searched); at >= 0; at = text.indexOf(header)) {
      finish(text.slice(0, at + 1));
      text = text.slice(at + 1);
    }
    if (text.length > maxPatchBytes) [text, isCut] = [text.slice(-header.length), true];
  };
  await git.with({ config: ["core.quotePath=false"] }).run([...command, "--patch"], { onStdout });
  if (text) finish(text);
  return patches.values();
}
