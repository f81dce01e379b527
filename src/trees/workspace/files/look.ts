import { readlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Environment } from "../../../contract/caller.ts";
import { newId } from "../../../store/ids.ts";
import { forEachPaced } from "../../../system/pace.ts";
import type { Context } from "../context.ts";
import { Git, thorough } from "../git/git.ts";
import { gitlinkMode } from "../git/index-listing.ts";
import { linkMode } from "../git/objects.ts";
import { type GitPath, onDisk, quotePath, statOf, toGitPath } from "../git/paths.ts";
import type { Entries } from "../git/trees.ts";
import { requireCheckout, type WorktreeRecord } from "../inventory.ts";
import { type DirtyPath, intentToAdd } from "../stamps/dirty-state.ts";
import type { Scan } from "../stamps/scanner.ts";

/** A checkout that has just been scanned. */
export type Look = Scan & { worktree: WorktreeRecord; git: Git; startedAt: number };

export function toLook(worktree: WorktreeRecord, env: Environment, scan: Scan, startedAt = Date.now()): Look {
  return { ...scan, worktree, startedAt, git: Git.at(worktree.path, env).with({ config: thorough }) };
}

/** By a full scan, however long it takes. */
export async function lookAt(context: Context, worktree: WorktreeRecord, env: Environment): Promise<Look> {
  requireCheckout(worktree);
  const startedAt = Date.now();
  return toLook(worktree, env, await context.stamper.scan(worktree, { env, full: true }), startedAt);
}

/** Whether Bridge copied this file in from the user's checkout. Such a file is never stored, committed or adopted. */
export function isCopy(worktree: WorktreeRecord, path: GitPath): boolean {
  return Object.hasOwn(worktree.copies, path);
}

/** The uncommitted work: every dirty path but the copies. */
export function workOf({ dirty, worktree }: Look): DirtyPath[] {
  return [...dirty.paths()].filter(({ path }) => !isCopy(worktree, path)).sort((a, b) => (a.path < b.path ? -1 : 1));
}

export function isNested({ file }: DirtyPath): boolean {
  return file?.mode === gitlinkMode;
}

/** A file to store as a git object. `raw` skips the repository's filters. */
export type Loose = { path: GitPath; mode: string; file: Buffer; raw?: boolean };

export async function storeFiles(git: Git, scratch: string, files: Loose[]): Promise<Entries> {
  const entries: Entries = new Map();
  const groups: Record<"raw" | "filtered", (Loose & { line: string })[]> = { raw: [], filtered: [] };
  await forEachPaced(files, (loose) => {
    let name = loose.raw || loose.mode === linkMode ? loose.file.toString("latin1") : loose.path;
    if (statOf(loose.file)?.isSymbolicLink()) {
      // Git would follow the link, so it is given a file that holds the link's text.
      const stand = join(scratch, newId());
      writeFileSync(stand, readlinkSync(loose.file, "buffer"));
      name = toGitPath(stand);
    }
    groups[name === loose.path ? "filtered" : "raw"].push({ ...loose, line: `${quotePath(name)}\n` });
  });
  for (const [kind, group] of Object.entries(groups)) {
    if (group.length === 0) continue;
    const args = ["hash-object", "-w", "--stdin-paths", ...(kind === "raw" ? ["--no-filters"] : [])];
    const oids = await git.lines(args, { input: group.map(({ line }) => line).join("") });
    for (const [at, { path, mode }] of group.entries()) entries.set(path, { mode, oid: oids[at] ?? "" });
  }
  return entries;
}

/** Stores the files of `work`, and returns what turns HEAD's tree into theirs. Nested repositories are left out. */
export async function fileEntries(git: Git, scratch: string, work: DirtyPath[]): Promise<Entries> {
  const plain = work.filter((dirty) => !isNested(dirty));
  const loose = plain.flatMap(({ path, file }) => (file ? { path, mode: file.mode, file: onDisk(git.dir, path) } : []));
  const stored = await storeFiles(git, scratch, loose);
  return new Map(plain.map(({ path }) => [path, stored.get(path) ?? null]));
}

/** What turns HEAD's tree into the index's. Conflicts are left out. */
export function stagedEntries(work: DirtyPath[]): Entries {
  const entries: Entries = new Map();
  for (const { path, index } of work) {
    const [mode = "", oid = "", stage] = index[0]?.split(" ") ?? [];
    if (index.length === 0) entries.set(path, null);
    else if (stage === "0") entries.set(path, { mode, oid });
  }
  return entries;
}

export function isConflicted({ index }: DirtyPath): boolean {
  return index.some((line) => line !== intentToAdd && !line.endsWith(" 0"));
}
