import { forEachPaced } from "../../../system/pace.ts";
import type { Git } from "./git.ts";
import { type GitPath, quotePath, splitRecords } from "./paths.ts";

export type TreeEntry = { mode: string; oid: string };
export type TreeChange = { before: TreeEntry | null; after: TreeEntry | null };

export const linkMode = "120000";

export function emptyTree(git: Git): Promise<string> {
  return git.text(["hash-object", "-t", "tree", "--stdin"]);
}

/** The files that differ between two commits or trees. Null stands for the time before the first commit. */
export async function treeChanges(git: Git, from: string | null, to: string | null): Promise<Map<GitPath, TreeChange>> {
  if (from === to) return new Map();
  const trees = [from ?? (await emptyTree(git)), to ?? (await emptyTree(git))];
  return parseRawDiff(await git.run(["diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", ...trees]));
}

export async function parseRawDiff(output: Buffer): Promise<Map<GitPath, TreeChange>> {
  const changes = new Map<GitPath, TreeChange>();
  const entry = (mode = "", oid = "") => (mode === "000000" ? null : { mode, oid });
  const records = splitRecords(output);
  await forEachPaced(records, (record) => {
    const [modeBefore, modeAfter, before, after] = record.slice(1).split(" ");
    changes.set(records.next().value, { before: entry(modeBefore, before), after: entry(modeAfter, after) });
  });
  return changes;
}

/** The ids that regular files would get if they were added, after the repository's filters. Nothing is stored. */
export async function blobIds(git: Git, paths: GitPath[]): Promise<Map<GitPath, string>> {
  if (paths.length === 0) return new Map();
  const input = paths.map((path) => `${quotePath(path)}\n`).join("");
  const ids = await git.lines(["hash-object", "--stdin-paths"], { input });
  return new Map(paths.map((path, at) => [path, ids[at] ?? ""]));
}
