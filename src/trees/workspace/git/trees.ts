import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { newId } from "../../../store/ids.ts";
import { type Git, gitFailure, withoutHooks } from "./git.ts";
import type { TreeEntry } from "./objects.ts";
import { type GitPath, joinRecords, splitRecords } from "./paths.ts";

/** Paths to set in a tree. Null removes one. */
export type Entries = Map<GitPath, TreeEntry | null>;

/** The index lines of each conflicted path are `mode oid stage`. Its file in `tree` holds conflict markers. */
export type Merge = { tree: string; conflicts: Map<GitPath, string[]> };

/** The author of the commits that are Bridge's own bookkeeping, which must not depend on the user's identity or keys. */
const bookkeeper = {
  GIT_AUTHOR_NAME: "Bridge",
  GIT_AUTHOR_EMAIL: "bridge@localhost",
  GIT_COMMITTER_NAME: "Bridge",
  GIT_COMMITTER_EMAIL: "bridge@localhost",
};

export function withPrivateIndex(git: Git, file: string): Git {
  const config = ["core.splitIndex=false", "core.sparseCheckout=false", "core.fsmonitor=false", withoutHooks];
  return git.with({ env: { GIT_INDEX_FILE: file }, config });
}

/** Git that reads the repository's objects and writes new ones only to `scratch`. */
export function withPrivateObjects(git: Git, commonDir: string, scratch: string): Git {
  const objects = join(scratch, "objects");
  mkdirSync(objects, { recursive: true });
  const shared = JSON.stringify(join(commonDir, "objects"));
  return git.with({ env: { GIT_OBJECT_DIRECTORY: objects, GIT_ALTERNATE_OBJECT_DIRECTORIES: shared } });
}

/** Replaces all that the index holds for each path with its lines, which are `mode oid stage`. */
export async function setIndex(git: Git, lines: Map<GitPath, string[]>, oidLength: number): Promise<void> {
  if (lines.size === 0) return;
  const removals = [...lines.keys()].map((path) => `0 ${"0".repeat(oidLength)}\t${path}`);
  const additions = [...lines].flatMap(([path, entries]) => entries.map((entry) => `${entry}\t${path}`));
  await git.run(["update-index", "-z", "--index-info"], { input: joinRecords(removals.concat(additions)) });
}

export function linesOf(entry: TreeEntry | null): string[] {
  return entry ? [`${entry.mode} ${entry.oid} 0`] : [];
}

async function indexOf(git: Git, scratch: string, base: string | null, entries: Entries): Promise<Git> {
  const indexed = withPrivateIndex(git, join(scratch, newId()));
  if (base) await indexed.run(["read-tree", base]);
  const oid = base ?? entries.values().find(Boolean)?.oid;
  if (oid) await setIndex(indexed, new Map([...entries].map(([path, entry]) => [path, linesOf(entry)])), oid.length);
  return indexed;
}

/** The tree of `base`, or the empty one, with `entries` set. */
export async function writeTree(git: Git, scratch: string, base: string | null, entries: Entries): Promise<string> {
  if (base && entries.size === 0) return treeOf(git, base);
  return (await indexOf(git, scratch, base, entries)).text(["write-tree"]);
}

export function treeOf(git: Git, commit: string): Promise<string> {
  return git.text(["rev-parse", `${commit}^{tree}`]);
}

/** Writes `entries` below `folder` as a checkout would, filters included. */
export async function writeFiles(git: Git, scratch: string, entries: Entries, folder: string): Promise<void> {
  if (entries.size === 0) return;
  await (await indexOf(git, scratch, null, entries)).run(["checkout-index", "--all", `--prefix=${folder}/`]);
}

function parentFlags(parents: (string | null)[]): string[] {
  return [...new Set(parents)].flatMap((parent) => (parent ? ["-p", parent] : []));
}

export function commitAsBridge(git: Git, tree: string, parents: (string | null)[], message: string): Promise<string> {
  const args = ["commit-tree", "--no-gpg-sign", ...parentFlags(parents), tree];
  return git.with({ env: bookkeeper }).text(args, { input: `${message.replaceAll("\0", "")}\n` });
}

/** A commit for the user's history: theirs, and signed if they sign. */
export async function commitAsUser(git: Git, tree: string, parents: string[], message: Buffer | string) {
  const signs = (await git.ask(["config", "--type=bool", "commit.gpgSign"])) === "true";
  return git.text(["commit-tree", ...(signs ? ["-S"] : []), ...parentFlags(parents), tree], { input: message });
}

/** Merges two commits without a checkout or an index. */
export async function mergeCommits(git: Git, ours: string, theirs: string): Promise<Merge> {
  const args = ["merge-tree", "--write-tree", "-z", "--no-messages", ours, theirs];
  const outcome = await git.with({ config: ["merge.directoryRenames=false"] }).attempt(args);
  const [tree, ...records] = splitRecords(outcome.stdout);
  if (outcome.code > 1 || !tree) throw gitFailure(args, outcome);
  const conflicts = new Map<GitPath, string[]>();
  for (const record of records.filter(Boolean)) {
    const tab = record.indexOf("\t");
    const path = record.slice(tab + 1);
    conflicts.getOrInsert(path, []).push(record.slice(0, tab));
  }
  return { tree, conflicts };
}

/** Merges what `ours` and `theirs` each changed since the commit `base`, whatever their histories. */
export async function mergeSince(git: Git, base: string, ours: string, theirs: string): Promise<Merge> {
  const side = (name: string, treeish: string) => commitAsBridge(git, `${treeish}^{tree}`, [base], name);
  return mergeCommits(git, ...(await Promise.all([side("ours", ours), side("theirs", theirs)])));
}

export async function missingObjects(git: Git, oids: string[]): Promise<Set<string>> {
  if (oids.length === 0) return new Set();
  const lines = await git.lines(["cat-file", "--batch-check"], { input: `${oids.join("\n")}\n` });
  return new Set(lines.filter((line) => line.endsWith(" missing")).map((line) => line.slice(0, line.indexOf(" "))));
}
