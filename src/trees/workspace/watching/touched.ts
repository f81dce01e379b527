import { forEachPaced } from "../../../system/pace.ts";
import type { Git } from "../git/git.ts";
import type { IndexListing } from "../git/index-listing.ts";
import { displayPath, type GitPath, onDisk, statOf, toGitPath } from "../git/paths.ts";
import { type Difference, readStatus } from "../git/status.ts";
import { isBlob, readContent } from "../stamps/contents.ts";
import type { Watcher } from "./watcher.ts";

const maxAsked = 200;
const nothing = Buffer.alloc(0);

/**
 * What `git status` would say of the `touched` paths, given what it said `before` of the same HEAD and index. A null
 * difference is a clean path. Only the plainest cases are decided here; a null answer calls for a full scan.
 */
export async function differencesAmong(
  touched: Set<GitPath>,
  o: { git: Git; watcher: Watcher; index: IndexListing; before: Map<GitPath, Difference> },
): Promise<Map<GitPath, Difference | null> | null> {
  const { git, watcher, index, before } = o;
  const judge = async (path: GitPath): Promise<Difference | null | "ask git" | "scan"> => {
    const [entry] = index.entriesOf(path);
    const file = onDisk(git.dir, path);
    const stats = statOf(file);
    const staged = before.get(path)?.staged ?? false;
    const isInSubmodule = index.gitlinks.some((link) => path === link.path || path.startsWith(`${link.path}/`));
    // A write through one hard link changes the others, for which no event comes.
    if (isInSubmodule || (entry && entry.tag !== "H") || (stats?.isFile() && stats.nlink > 1n)) return "scan";
    if (!entry) {
      if (staged) return "ask git";
      const isSeen = (stats?.isFile() || stats?.isSymbolicLink()) && !(await watcher.isIgnored(git, path));
      return isSeen ? { present: true, staged } : null;
    }
    // An entry added with --intent-to-add looks like an empty file.
    if (isBlob(nothing, entry.oid)) return "ask git";
    if (!stats) return { present: false, staged };
    if (!stats.isFile() || !entry.mode.startsWith("100")) return "ask git";
    if (staged) return { present: true, staged };
    const bytes = (await readContent(file))?.bytes;
    const differs = bytes && !isBlob(bytes, entry.oid) && (await watcher.blobId(git, path)) !== entry.oid;
    return differs ? { present: true, staged } : "ask git";
  };

  const differences = new Map<GitPath, Difference | null>();
  const asked: GitPath[] = [];
  let needsScan = false;
  await forEachPaced(touched, async (path) => {
    const verdict = needsScan ? "scan" : await judge(path);
    if (verdict === "scan") needsScan = true;
    else if (verdict === "ask git") asked.push(path);
    else differences.set(path, verdict);
  });
  if (needsScan || asked.length > maxAsked || asked.some((path) => toGitPath(displayPath(path)) !== path)) return null;
  const status = asked.length > 0 ? await readStatus(git, { only: asked }) : null;
  for (const path of asked) differences.set(path, status?.differences.get(path) ?? null);
  return differences;
}
