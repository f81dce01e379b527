import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { chmod, copyFile, mkdir, readFile, rm, symlink, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Environment } from "../../../contract/caller.ts";
import { BridgeError } from "../../../contract/errors.ts";
import { newId } from "../../../store/ids.ts";
import { forEachPaced, mapLimited } from "../../../system/pace.ts";
import type { Context } from "../context.ts";
import { Git, pathsFromInput } from "../git/git.ts";
import { gitlinkMode, IndexListing } from "../git/index-listing.ts";
import { requireLayout } from "../git/layout.ts";
import { emptyTree, linkMode } from "../git/objects.ts";
import { ancestorsOf, type GitPath, joinRecords, namePaths, onDisk, signatureOf, statOf } from "../git/paths.ts";
import { type Entries, linesOf, setIndex, writeFiles } from "../git/trees.ts";
import type { WorktreeRecord } from "../inventory.ts";
import type { Version } from "../stamps/compare.ts";
import { readContent } from "../stamps/contents.ts";
import { type FileState, intentToAdd, sameFile, sameIndex } from "../stamps/dirty-state.ts";
import { indexLines } from "../stamps/scanner.ts";
import { copyEntry, filesUnder, flush, makeParent, removeEmptyParents, removeIfHollow, statInside } from "./disk.ts";
import { isCopy, type Look } from "./look.ts";

/**
 * What one path is to become. A part that is left out stays as it is; a null file is deleted. `tag`
 * is git's letter for the flags to give its index entry, by default those that it has.
 */
export type Edit = { path: GitPath; file?: Version | { copyOf: Buffer } | null; index?: string[]; tag?: string };

type Sides<T> = { before: T; after: T };
type Side = keyof Sides<unknown>;
type Step = { path: GitPath; file?: Sides<FileState | null>; index?: Sides<string[]>; tag?: string };

/** What moves with the files in a sync: the branch, and the commit that git is to take as being merged. */
type Refs = { branch?: Sides<string> & { name: string }; mergeHead?: Sides<string | null> };

export type Change = Refs & { edits: Edit[] };
export type Journal = Refs & { id: string; steps: Step[] };

const filesAtOnce = 8;
const indexFlags = { "--skip-worktree": /[Ss]/, "--assume-unchanged": /[hs]/ };

/** Holds a change's journal, and its files as plain copies under `before/` and `after/`. */
export function changeFolder(context: Context, id: string): string {
  return join(context.home, "file-states", "changes", id);
}

export function readJournal(context: Context, id: string): Journal | null {
  const file = join(changeFolder(context, id), "journal.json");
  return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : null;
}

export function dropChange(context: Context, id: string): Promise<void> {
  return rm(changeFolder(context, id), { recursive: true, force: true });
}

export async function fileAt(root: string, path: GitPath): Promise<FileState | null> {
  const found = statInside(root, path) && (await readContent(onDisk(root, path)));
  return found ? { mode: found.mode, content: found.content } : null;
}

/** The paths that cannot be written, because something that `edits` do not delete is in their way. */
export async function obstructed(root: string, edits: Edit[]): Promise<GitPath[]> {
  const deleted = new Set(edits.filter(({ file }) => file === null).map(({ path }) => path));
  const blocked: GitPath[] = [];
  await forEachPaced(edits, ({ path, file }) => {
    if (file && isBlocked(root, path, deleted)) blocked.push(path);
  });
  return blocked;
}

function isBlocked(root: string, path: GitPath, deleted: Set<GitPath>): boolean {
  const above = ancestorsOf(path).find((folder) => !statOf(onDisk(root, folder))?.isDirectory());
  if (above !== undefined) return !!statOf(onDisk(root, above)) && !deleted.has(above);
  const stats = statOf(onDisk(root, path));
  if (!stats?.isDirectory()) return !!stats && !stats.isFile() && !stats.isSymbolicLink();
  for (const inner of filesUnder(root, path)) if (!deleted.has(inner)) return true;
  return false;
}

/**
 * Changes files, index and branch entirely or not at all. What it replaces is first saved, at any size. `record` gives
 * what to note about the worktree in the transaction that completes the change; until then a crash takes it back.
 * The caller holds the worktree's lock, and drops the change once it has no more use for what was saved.
 */
export async function applyChange(
  context: Context,
  look: Look,
  change: Change,
  o: { announce?: string; record?: (id: string) => Partial<WorktreeRecord> },
): Promise<Journal> {
  const { worktree, git } = look;
  await takeBackUnfinished(context, context.inventory.get(worktree.id), git.env);
  const lock = join(requireLayout(worktree.path).gitDir, "index.lock");
  if (change.edits.some(({ index }) => index) && existsSync(lock)) {
    throw new BridgeError("busy", `Git is at work in ${worktree.path}.`, `Try again. If no git runs, delete ${lock}.`);
  }
  const id = newId();
  const folder = changeFolder(context, id);
  context.inventory.update(worktree.id, { unfinishedChange: id });
  try {
    const seen = new Map<GitPath, string>();
    const journal = await prepare(context, look, change, id, seen);
    await put(git, folder, journal, "after", (path) => {
      if (seen.get(path) !== fileSignature(git.dir, path)) throw changedMeanwhile(path);
    });
    context.inventory.update(worktree.id, { ...o.record?.(id), unfinishedChange: undefined }, o.announce);
    await rm(join(folder, "after"), { recursive: true, force: true });
    return journal;
  } catch (error) {
    await takeBackUnfinished(context, context.inventory.get(worktree.id), git.env);
    throw error;
  }
}

function fileSignature(root: string, path: GitPath): string {
  const stats = statInside(root, path);
  return signatureOf(stats?.isDirectory() ? undefined : stats);
}

function changedMeanwhile(path: GitPath): BridgeError {
  return new BridgeError("busy", `${namePaths([path])} changed while Bridge was at work.`, "Try again.");
}

/** Replacing an index entry drops its flags, and a file that is absent by design would then count as deleted. */
function keepingFlags({ git, index: listing }: Look, edit: Edit): Edit {
  const { path, file, index } = edit;
  if (!index) return edit;
  const tag = edit.tag ?? listing.entriesOf(path)[0]?.tag;
  const isAsIndexed = !!file && "oid" in file && sameIndex(index, linesOf(file));
  const staysAbsent = isAsIndexed && indexFlags["--skip-worktree"].test(tag ?? "") && !statInside(git.dir, path);
  return { ...edit, tag, file: staysAbsent ? undefined : file };
}

/** Saves both sides of every file, and then the journal. Nothing in the checkout changes. */
async function prepare(context: Context, look: Look, change: Change, id: string, seen: Map<GitPath, string>) {
  const { git } = look;
  const { edits: wanted, ...refs } = change;
  const edits = wanted.map((edit) => keepingFlags(look, edit));
  const folder = changeFolder(context, id);
  const [before, after] = [join(folder, "before"), join(folder, "after")];
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const objects: Entries = new Map();
  for (const { path, file } of edits) if (file && "oid" in file) objects.set(path, file);
  await writeFiles(git, folder, objects, after);

  const steps = await mapLimited(edits, filesAtOnce, async ({ path, file, index, tag }): Promise<Step> => {
    const dirty = look.dirty.get(path);
    const indexed = index && { before: dirty?.index ?? indexLines(look.index.entriesOf(path)), after: index };
    if (file === undefined) return { path, index: indexed, tag };
    seen.set(path, fileSignature(git.dir, path));
    const stats = statInside(git.dir, path);
    if (stats?.isFile() || stats?.isSymbolicLink()) {
      await makeParent(before, path);
      await copyEntry(onDisk(git.dir, path), onDisk(before, path));
      await flush(onDisk(before, path));
    }
    const saved = await fileAt(before, path);
    const isNewer = !!saved && Number(stats?.ctimeMs) > look.startedAt;
    if (dirty?.file ? !sameFile(dirty.file, saved) : isNewer) throw changedMeanwhile(path);
    if (file) await stage(context, after, path, file, stats?.isFile() ? Number(stats.mode) : null);
    const staged = await fileAt(after, path);
    if (file && (!staged || ("content" in file && !sameFile(file, staged)))) {
      throw new BridgeError("refused", `The content of ${namePaths([path])} is damaged or gone.`, "Nothing changed.");
    }
    return { path, file: { before: saved, after: staged }, index: indexed, tag };
  });

  await packStaged(git, folder, steps, look);
  const journal: Journal = { ...refs, id, steps };
  await writeFile(join(folder, "journal.pending"), JSON.stringify(journal), { flush: true });
  renameSync(join(folder, "journal.pending"), join(folder, "journal.json"));
  const parents = new Set(steps.flatMap(({ path, file }) => (file?.before ? ["", ...ancestorsOf(path)] : [])));
  const folders = [dirname(folder), folder, ...[...parents].map((parent) => onDisk(before, parent))];
  await mapLimited(folders, filesAtOnce, flush);
  return journal;
}

/** Completes the copy under `after`. A file that replaces another keeps its permissions, but for the right to run. */
async function stage(context: Context, after: string, path: GitPath, file: Edit["file"] & {}, was: number | null) {
  const target = onDisk(after, path);
  await makeParent(after, path);
  if ("copyOf" in file) return copyEntry(file.copyOf, target);
  if ("content" in file) {
    const stored = context.fileStates.fileOf(file.content);
    await (file.mode === linkMode ? symlink(await readFile(stored), target) : copyFile(stored, target));
  }
  const stats = statOf(target);
  if (!stats?.isFile()) return;
  const permissions = (was ?? Number(stats.mode)) & 0o666;
  await chmod(target, file.mode === "100755" ? permissions | ((permissions & 0o444) >> 2) | 0o100 : permissions);
}

export function objectsIn(lines: string[]): string[] {
  return lines.flatMap((line) => (line.startsWith(gitlinkMode) ? [] : (line.split(" ")[1] ?? [])));
}

/** Content that only the index held would be left to git's garbage collection, so it is saved too. */
async function packStaged(git: Git, folder: string, steps: Step[], look: Look): Promise<void> {
  const isWork = (path: GitPath) => look.dirty.get(path) && !isCopy(look.worktree, path);
  const oids = steps.flatMap(({ path, index }) => (index && isWork(path) ? objectsIn(index.before) : []));
  if (oids.length === 0) return;
  const pack = await git.run(["pack-objects", "--quiet", "--stdout"], { input: `${oids.join("\n")}\n` });
  await writeFile(join(folder, "staged.pack"), pack, { flush: true });
}

function pendingName(journal: Journal, path: GitPath): GitPath {
  return `${path.slice(0, path.lastIndexOf("/") + 1)}.bridge-${journal.id}`;
}

/** Makes the checkout match one side of `journal`. `check` runs just before each file is touched. */
async function put(git: Git, folder: string, journal: Journal, side: Side, check?: (path: GitPath) => void) {
  const root = git.dir;
  const { steps, branch, mergeHead } = journal;
  await forEachPaced(steps, ({ path, file }) => {
    if (!file || file[side]) return;
    check?.(path);
    if (statInside(root, path)?.isDirectory() === false) rmSync(onDisk(root, path));
    removeEmptyParents(root, path);
  });
  await forEachPaced(steps, async ({ path, file }) => {
    if (!file?.[side]) return;
    if (isBlocked(root, path, new Set())) throw changedMeanwhile(path);
    const pending = onDisk(root, pendingName(journal, path));
    await makeParent(root, path);
    await copyEntry(onDisk(join(folder, side), path), pending);
    check?.(path);
    if (statOf(onDisk(root, path))?.isDirectory()) removeIfHollow(root, path);
    renameSync(pending, onDisk(root, path));
  });

  await putIndex(git, steps, side);

  if (mergeHead) {
    const { gitDir } = requireLayout(root);
    const commit = mergeHead[side];
    for (const [name, text] of Object.entries({ MERGE_MSG: `Merge commit '${commit}'`, MERGE_HEAD: commit })) {
      if (commit) writeFileSync(join(gitDir, name), `${text}\n`);
      else rmSync(join(gitDir, name), { force: true });
    }
  }
  const from = side === "after" ? "before" : "after";
  if (branch) await git.run(["update-ref", "-m", "bridge sync", branch.name, branch[side], branch[from]]);
}

async function putIndex(git: Git, steps: Step[], side: Side): Promise<void> {
  const lines = new Map(steps.flatMap(({ path, index }) => (index ? [[path, index[side]] as const] : [])));
  const intended = [...lines.keys()].filter((path) => lines.get(path)?.[0] === intentToAdd);
  for (const path of intended) lines.set(path, []);
  if (lines.size > 0) await setIndex(git, lines, (await emptyTree(git)).length);
  for (const [flag, tags] of Object.entries(indexFlags)) {
    const flagged = steps.filter(({ path, tag }) => tags.test(tag ?? "") && lines.get(path)?.[0]?.endsWith(" 0"));
    const input = joinRecords(flagged.map(({ path }) => path));
    if (flagged.length > 0) await git.run(["update-index", flag, "-z", "--stdin"], { input });
  }
  const present = intended.filter((path) => statInside(git.dir, path)).map((path) => `:(literal)${path}`);
  if (present.length > 0) await git.run(["add", "-Nf", "--sparse", ...pathsFromInput], { input: joinRecords(present) });
}

/**
 * Takes back a change that a failure or a crash cut short. A file that has been edited since stays as it is, and so
 * does the saved copy of what it was before.
 */
export async function takeBackUnfinished(context: Context, worktree: WorktreeRecord, env: Environment): Promise<void> {
  const id = worktree.unfinishedChange;
  if (!id) return;
  const journal = readJournal(context, id);
  let holdsOnlyCopy = false;
  if (journal) {
    const git = Git.at(worktree.path, env);
    const listing = await IndexListing.read(git);
    const steps = await mapLimited(journal.steps, filesAtOnce, async ({ path, file, index, tag }): Promise<Step> => {
      const pending = pendingName(journal, path);
      if (statInside(git.dir, pending)) rmSync(onDisk(git.dir, pending));
      const now = indexLines(listing.entriesOf(path));
      const wasSet = index && (sameIndex(now, index.after) || index.after[0] === intentToAdd);
      const found = file ? await fileAt(git.dir, path) : null;
      const wasWritten = file && sameFile(found, file.after);
      if (file?.before && !wasWritten && !sameFile(found, file.before)) holdsOnlyCopy = true;
      return { path, file: wasWritten ? file : undefined, index: wasSet ? index : undefined, tag };
    });
    const moved = journal.branch && (await git.commitOf(journal.branch.name)) === journal.branch.after;
    await put(
      git,
      changeFolder(context, id),
      { ...journal, steps, branch: moved ? journal.branch : undefined },
      "before",
    );
  }
  const savedIn = join(changeFolder(context, id), "before");
  if (holdsOnlyCopy)
    context.log.warn({ savedIn }, "bridge: files were edited during a change; earlier copies are kept");
  else await dropChange(context, id);
  context.inventory.update(worktree.id, { unfinishedChange: undefined });
}
