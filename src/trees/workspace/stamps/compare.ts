import type { PathChange } from "../../../contract/stamps.ts";
import { forEachPaced } from "../../../system/pace.ts";
import type { Git } from "../git/git.ts";
import { gitlinkMode } from "../git/index-listing.ts";
import { blobIds, linkMode, parseRawDiff, type TreeEntry, treeChanges } from "../git/objects.ts";
import { displayPath, type GitPath, onDisk } from "../git/paths.ts";
import { isBlob, readContent } from "./contents.ts";
import { DirtyState, type FileState, sameFile, sameIndex } from "./dirty-state.ts";
import { indexLines, type Scan } from "./scanner.ts";

/** The files as some stamp saw them. */
export type Moment = { head: string | null; dirty: DirtyState };

/** A version of a file: bytes that Bridge hashed, or an object of git's. */
export type Version = FileState | TreeEntry;

/** One path that is not as it was. */
export type PathComparison = {
  path: GitPath;
  before: Version | null;
  now: Version | null;
  fileDiffers: boolean;
  indexBefore: string[];
  indexNow: string[];
};

/** Every path whose file or index entry differs between `before` and the checkout, which `now` has just scanned. */
export async function comparePaths(git: Git, before: Moment, now: Scan): Promise<PathComparison[]> {
  const committed = await treeChanges(git, before.head, now.head);
  const candidates = new Set(committed.keys());
  await forEachPaced(before.dirty.paths(now.dirty), ({ path }) => candidates.add(path));
  await forEachPaced(now.dirty.paths(before.dirty), ({ path }) => candidates.add(path));
  const staged = now.head && now.dirty.size > 0 ? await stagedChanges(git, now.head) : undefined;

  const comparisons: PathComparison[] = [];
  const filtered: GitPath[] = [];
  await forEachPaced([...candidates].sort(), async (path) => {
    const [was, is] = [before.dirty.get(path), now.dirty.get(path)];
    const entries = now.index.entriesOf(path);
    const indexed = entries[0] ? { mode: entries[0].mode, oid: entries[0].oid } : null;
    const atOldHead = (committed.get(path) ?? staged?.get(path) ?? { before: now.head ? indexed : null }).before;
    const earlier = was ? was.file : atOldHead;
    const present = is ? is.file : indexed;
    const same = await sameVersion(onDisk(git.dir, path), earlier, present);
    if (same === undefined) filtered.push(path);
    comparisons.push({
      path,
      before: earlier,
      now: present,
      fileDiffers: !same,
      indexBefore: was?.index ?? (atOldHead ? [`${atOldHead.mode} ${atOldHead.oid} 0`] : []),
      indexNow: is?.index ?? indexLines(entries),
    });
  });
  const ids = await blobIds(git, filtered);
  return comparisons
    .map((c) => (c.before && "oid" in c.before && ids.get(c.path) === c.before.oid ? { ...c, fileDiffers: false } : c))
    .filter((c) => c.fileDiffers || !sameIndex(c.indexBefore, c.indexNow));
}

async function stagedChanges(git: Git, head: string) {
  return parseRawDiff(
    await git.run(["diff-index", "--cached", "-z", "--no-renames", "--ignore-submodules=none", head]),
  );
}

/** `now` is what is at `file`. Undefined means that only git's filters can tell. */
async function sameVersion(file: Buffer, before: Version | null, now: Version | null): Promise<boolean | undefined> {
  if (!before || !now) return before === now;
  if (before.mode !== now.mode) return false;
  if (before.mode === gitlinkMode) return nestedStamp(before) === nestedStamp(now);
  if ("content" in before) return sameFile(before, "content" in now ? now : await readContent(file));
  if ("oid" in now) return before.oid === now.oid;
  if (before.mode !== linkMode) return undefined;
  const target = (await readContent(file))?.bytes;
  return !!target && isBlob(target, before.oid);
}

function nestedStamp(version: Version): string {
  return "oid" in version ? `${version.oid}:${DirtyState.clean.digest}` : version.content;
}

/** Committing changes the index too, so across a move of HEAD only the files themselves count. */
export function toPathChanges(comparisons: PathComparison[], headMoved: boolean): PathChange[] {
  return comparisons
    .filter(({ fileDiffers }) => fileDiffers || !headMoved)
    .map(({ path, before, now, fileDiffers }) => ({
      path: displayPath(path),
      change: !fileDiffers ? "staged" : !before ? "added" : !now ? "deleted" : "modified",
    }));
}
