import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { copyFile, rm } from "node:fs/promises";
import { join } from "node:path";
import type { Environment } from "../../../contract/caller.ts";
import { BridgeError } from "../../../contract/errors.ts";
import type { WorktreeId } from "../../../contract/ids.ts";
import type { Stamp } from "../../../contract/stamps.ts";
import type { RestorePlan } from "../../../contract/workspace.ts";
import { forEachPaced } from "../../../system/pace.ts";
import type { Progress } from "../checkouts/checkout.ts";
import { createCheckout, type Placement } from "../checkouts/create.ts";
import { ignoredAmong } from "../checkouts/includes.ts";
import { type Context, exclusively } from "../context.ts";
import { gitlinkMode } from "../git/index-listing.ts";
import { requireLayout } from "../git/layout.ts";
import { linkMode } from "../git/objects.ts";
import { ancestorsOf, displayPath, type GitPath, namePaths, onDisk } from "../git/paths.ts";
import { type Entries, missingObjects, writeFiles } from "../git/trees.ts";
import { repositoryOf, type WorktreeRecord } from "../inventory.ts";
import { comparePaths, type PathComparison } from "../stamps/compare.ts";
import { sameFile, sameIndex } from "../stamps/dirty-state.ts";
import { indexLines } from "../stamps/scanner.ts";
import {
  applyChange,
  changeFolder,
  dropChange,
  type Edit,
  fileAt,
  objectsIn,
  obstructed,
  readJournal,
} from "./change.ts";
import { momentOf } from "./diff.ts";
import { childOf, makeParent, statInside, withScratch } from "./disk.ts";
import { isCopy, type Look, lookAt } from "./look.ts";

export type RestoreOptions = { env: Environment; dryRun?: boolean };

export function restore(context: Context, id: WorktreeId, stamp: Stamp, o: RestoreOptions): Promise<RestorePlan> {
  return exclusively(context, id, async (worktree) => {
    const look = await lookAt(context, worktree, o.env);
    const { edits, plan } = await planRestore(context, look, stamp);
    // Even a restore that changes nothing is what the next undo takes back.
    const record = (change: string) => ({ restores: [...(worktree.restores ?? []), change] });
    if (!o.dryRun) await applyChange(context, look, { edits }, { announce: "restored", record });
    return plan;
  });
}

/** A new task with the commit and the files that `stamp` saw in another worktree. */
export async function split(context: Context, from: WorktreeRecord, stamp: Stamp, o: Progress & { title: string }) {
  if (!stamp.head) throw new BridgeError("refused", "There was no commit yet at that entry.", "Choose a later entry.");
  const { source, subfolder, baseRef, baseCommit } = from;
  const origin = { repository: repositoryOf(from), source, subfolder, baseRef, baseCommit, parent: null };
  const notices: string[] = [];
  const fill = async (worktree: WorktreeRecord) => {
    const look = await lookAt(context, { ...worktree, copies: { ...from.copies, ...worktree.copies } }, o.env);
    const { edits, plan } = await planRestore(context, look, stamp);
    await dropChange(context, (await applyChange(context, look, { edits }, {})).id);
    notices.push(...plan.leftAlone.map(({ path, reason }) => `${path} is not as it was: ${reason}.`));
  };
  const made = await createCheckout(context, { ...origin, kind: "task", title: o.title, commit: stamp.head, fill }, o);
  return {
    worktree: made.worktree,
    subfolder: subfolder ?? "",
    notices: made.notices.concat(notices),
  } satisfies Placement;
}

async function planRestore(context: Context, look: Look, stamp: Stamp) {
  const { git, worktree } = look;
  const comparisons = await comparePaths(git, await momentOf(context, look, stamp), look);
  const isNested = ({ before, now }: PathComparison) => [before?.mode, now?.mode].includes(gitlinkMode);
  const restorable = comparisons.filter((c) => c.fileDiffers && !isCopy(worktree, c.path) && !isNested(c));
  await requireContent(context, look, comparisons, restorable);
  const ignored = await ignoredEitherSide(context, look, restorable);

  const edits: Edit[] = [];
  const leftAlone: RestorePlan["leftAlone"] = [];
  await forEachPaced(comparisons, (comparison) => {
    const { path, before, fileDiffers, indexBefore, indexNow } = comparison;
    const reason =
      (isCopy(worktree, path) && "it is a copy from your checkout, which Bridge never stores") ||
      (isNested(comparison) && "it is a repository of its own") ||
      (ignored.has(path) && "it is ignored, now or at that entry");
    if (fileDiffers && reason) leftAlone.push({ path: displayPath(path), reason });
    const file = fileDiffers && !reason ? before : undefined;
    const index = sameIndex(indexBefore, indexNow) ? undefined : indexBefore;
    if (file !== undefined || index) edits.push({ path, file, index });
  });
  return { edits, plan: { paths: await describeEdits(worktree.path, edits), leftAlone } };
}

async function describeEdits(root: string, edits: Edit[]): Promise<RestorePlan["paths"]> {
  const blocked = await obstructed(root, edits);
  if (blocked.length > 0) {
    const message = `Files that Bridge would leave alone are in the way of ${namePaths(blocked)}.`;
    throw new BridgeError("refused", message, "Move them away and try again.");
  }
  const paths: RestorePlan["paths"] = [];
  await forEachPaced(edits, ({ path, file }) => {
    const write = statInside(root, path)?.isDirectory() === false ? "overwrite" : "create";
    paths.push({ path: displayPath(path), action: file === undefined ? "index" : file ? write : "delete" });
  });
  return paths;
}

async function requireContent(context: Context, { git }: Look, all: PathComparison[], files: PathComparison[]) {
  const needs = new Map(all.map((c) => [c.path, sameIndex(c.indexBefore, c.indexNow) ? [] : objectsIn(c.indexBefore)]));
  const gone = new Set<GitPath>();
  await forEachPaced(files, ({ path, before }) => {
    if (before && "oid" in before) needs.get(path)?.push(before.oid);
    else if (before && !existsSync(context.fileStates.fileOf(before.content))) gone.add(path);
  });
  const missing = await missingObjects(git, [...needs.values()].flat());
  for (const [path, oids] of needs) if (oids.some((oid) => missing.has(oid))) gone.add(path);
  if (gone.size === 0) return;
  const message = `The content that ${namePaths([...gone])} had at that entry is not kept.`;
  throw new BridgeError("refused", message, "Choose another entry. Bridge keeps files of up to 10 MiB, for a time.");
}

/** The files on disk that are ignored now, or would be under the ignore rules that the restore brings back. */
async function ignoredEitherSide(context: Context, look: Look, files: PathComparison[]): Promise<Set<GitPath>> {
  const { git } = look;
  const existing = files.filter(({ path }) => statInside(git.dir, path)?.isDirectory() === false);
  // The scan lists every file that git sees, so one that it missed is ignored.
  const ignored = existing.filter(({ now }) => !now).map(({ path }) => path);
  const untracked = existing.filter((c) => c.indexBefore.length === 0 && !c.before).map(({ path }) => path);
  if (untracked.length === 0) return new Set(ignored);
  const ruleFiles = new Set(
    untracked.flatMap((path) => ["", ...ancestorsOf(path)].map((f) => childOf(f, ".gitignore"))),
  );
  const restored = new Map(files.filter(({ path }) => ruleFiles.has(path)).map(({ path, before }) => [path, before]));
  return withScratch(context.home, async (scratch) => {
    const tree = join(scratch, "tree");
    mkdirSync(tree);
    const objects: Entries = new Map();
    await forEachPaced(ruleFiles, async (path) => {
      const version = restored.get(path);
      const stays = version === undefined && statInside(git.dir, path)?.isFile();
      if (version?.mode === linkMode || !(version || stays)) return;
      if (version && "oid" in version) return void objects.set(path, version);
      await makeParent(tree, path);
      await copyFile(version ? context.fileStates.fileOf(version.content) : onDisk(git.dir, path), onDisk(tree, path));
    });
    await writeFiles(git, scratch, objects, tree);
    const then = git.in(tree).with({ env: { GIT_DIR: requireLayout(git.dir).gitDir, GIT_WORK_TREE: tree } });
    return new Set(ignored.concat(await ignoredAmong(then, untracked)));
  });
}

/** Takes back the newest restore that has not been taken back yet. */
export function undoRestore(context: Context, id: WorktreeId, o: RestoreOptions): Promise<RestorePlan> {
  return exclusively(context, id, async (worktree) => {
    const { restores = [] } = worktree;
    const last = restores.at(-1);
    if (!last) throw new BridgeError("refused", "There is no restore to undo.", "See `bridge restore --help`.");
    const look = await lookAt(context, worktree, o.env);
    const record = () => ({ restores: restores.slice(0, -1) });
    return reverseChange(context, look, last, { ...o, announce: "restore undone", record });
  });
}

/** Applies a completed change backwards. Edits made since to its paths are replaced, and stay saved. */
export async function reverseChange(
  context: Context,
  look: Look,
  id: string,
  o: { dryRun?: boolean; announce: string; record: () => Partial<WorktreeRecord> },
): Promise<RestorePlan> {
  const { git } = look;
  const folder = changeFolder(context, id);
  const journal = readJournal(context, id);
  if (!journal) throw new BridgeError("refused", `The saved files are gone from ${folder}.`, "Put them back there.");
  const edits: Edit[] = [];
  let editedSince = false;
  await forEachPaced(journal.steps, async ({ path, file, index, tag }) => {
    const now = file && (await fileAt(git.dir, path));
    const indexNow = look.dirty.get(path)?.index ?? indexLines(look.index.entriesOf(path));
    if ((now && !sameFile(now, file.after)) || (index && !sameIndex(indexNow, index.after))) editedSince = true;
    const saved = file?.before && { copyOf: onDisk(join(folder, "before"), path) };
    edits.push({ path, file: saved, index: index?.before, tag });
  });
  const plan = { paths: await describeEdits(git.dir, edits), leftAlone: [] };
  if (o.dryRun) return plan;
  const pack = join(folder, "staged.pack");
  if (existsSync(pack)) await git.run(["unpack-objects", "-q"], { input: readFileSync(pack) });
  const { branch, mergeHead } = journal;
  const refs = {
    branch: branch && { name: branch.name, before: branch.after, after: branch.before },
    mergeHead: mergeHead && { before: mergeHead.after, after: mergeHead.before },
  };
  const reversal = await applyChange(context, look, { edits, ...refs }, o);
  await rm(folder, { recursive: true, force: true });
  if (editedSince) return { ...plan, savedIn: join(changeFolder(context, reversal.id), "before") };
  await dropChange(context, reversal.id);
  return plan;
}
