import { constants, existsSync } from "node:fs";
import { copyFile, mkdir, readlink, symlink } from "node:fs/promises";
import { join } from "node:path";
import type { Environment } from "../../../contract/caller.ts";
import { Git, gitFailure } from "../git/git.ts";
import { ancestorsOf, type GitPath, joinRecords, onDisk, parentOf, splitRecords, statOf } from "../git/paths.ts";
import { readContent } from "../stamps/contents.ts";

/** Those of `paths` that the checkout's ignore rules cover. Tracked files are never ignored. */
export async function ignoredAmong(git: Git, paths: GitPath[]): Promise<GitPath[]> {
  if (paths.length === 0) return [];
  const args = ["check-ignore", "-z", "--stdin"];
  // The "./" keeps a name that starts with a colon from being read as pathspec magic.
  const outcome = await git.attempt(args, { input: joinRecords(paths.map((path) => `./${path}`)) });
  if (outcome.code > 1) throw gitFailure(args, outcome);
  return [...splitRecords(outcome.stdout)].map((path) => path.slice(2));
}

/** The ignored files of `source` that its `.worktreeinclude` names. */
export async function includedFiles(source: string, env: Environment): Promise<GitPath[]> {
  if (!existsSync(join(source, ".worktreeinclude"))) return [];
  const git = Git.at(source, env);
  const named = await git.records(["ls-files", "-z", "--others", "--ignored", "--exclude-from=.worktreeinclude"]);
  return ignoredAmong(git, named);
}

/** Whether something can be made at `path` without replacing anything or passing through a link. */
export function isVacant(root: string, path: GitPath): boolean {
  const isPassable = (folder: GitPath) => statOf(onDisk(root, folder))?.isDirectory() ?? true;
  return ancestorsOf(path).every(isPassable) && !statOf(onDisk(root, path));
}

/** Copies `paths` wherever `target` has nothing, and returns the SHA-256 of each copy. */
export async function copyFiles(source: string, target: string, paths: GitPath[]): Promise<Record<GitPath, string>> {
  const copies: [GitPath, string][] = [];
  for (const path of paths) {
    const [from, to] = [onDisk(source, path), onDisk(target, path)];
    const stats = statOf(from);
    if (!(stats?.isFile() || stats?.isSymbolicLink()) || !isVacant(target, path)) continue;
    await mkdir(onDisk(target, parentOf(path)), { recursive: true });
    if (stats.isFile()) await copyFile(from, to, constants.COPYFILE_FICLONE);
    else await symlink(await readlink(from, "buffer"), to);
    copies.push([path, (await readContent(to))?.content ?? ""]);
  }
  return Object.fromEntries(copies);
}
