import { gitlinkMode } from "../git/index-listing.ts";
import type { TreeChange } from "../git/objects.ts";
import type { GitPath } from "../git/paths.ts";
import { type Edit, obstructed } from "./change.ts";
import { statInside } from "./disk.ts";

/**
 * The edits that make `changes` to the files of a checkout, and the paths where that would overwrite something that
 * no tree holds, such as an ignored file. A submodule's folder is left to git.
 */
export async function editsFor(root: string, changes: Map<GitPath, TreeChange>) {
  const edits: Edit[] = [];
  const inTheWay: GitPath[] = [];
  for (const [path, { before, after }] of changes) {
    const [was, becomes] = [before, after].map((entry) => (entry?.mode === gitlinkMode ? null : entry));
    if (!was && !becomes) continue;
    if (!was && statInside(root, path)?.isDirectory() === false) inTheWay.push(path);
    edits.push({ path, file: becomes ?? null });
  }
  return { edits, inTheWay: inTheWay.concat(await obstructed(root, edits)) };
}
