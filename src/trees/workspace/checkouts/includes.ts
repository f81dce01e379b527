import { existsSync, readlinkSync } from "node:fs";
import { symlink } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { Environment } from "../../../contract/caller.ts";
import type { Context } from "../context.ts";
import { childOf, copyEntry, makeParent } from "../files/disk.ts";
import { Git, gitFailure } from "../git/git.ts";
import {
  ancestorsOf,
  displayPath,
  type GitPath,
  isInside,
  joinRecords,
  onDisk,
  parentOf,
  splitRecords,
  statOf,
  toGitPath,
} from "../git/paths.ts";
import type { WorktreeRecord } from "../inventory.ts";
import { readContent } from "../stamps/contents.ts";

/** What the providers read from a project: instructions, settings, skills, hooks and MCP servers. */
const agentFiles = [
  ...["AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md"],
  ...[".mcp.json", "opencode.json", "opencode.jsonc", ".agents", ".claude", ".codex", ".gemini", ".opencode"],
];
/** What those folders hold when they are also a provider's home, or its place for checkouts and packages. */
const notSettings = ["node_modules", "worktrees", "projects", "sessions", "tmp", ".credentials.json", "auth.json"];

/** Those of `paths` that the checkout's ignore rules cover, whether or not they are tracked. */
export async function ignoredAmong(git: Git, paths: GitPath[]): Promise<GitPath[]> {
  if (paths.length === 0) return [];
  const args = ["check-ignore", "--no-index", "-z", "--stdin"];
  // The "./" keeps a name that starts with a colon from being read as pathspec magic.
  const outcome = await git.attempt(args, { input: joinRecords(paths.map((path) => `./${path}`)) });
  if (outcome.code > 1) throw gitFailure(args, outcome);
  return [...splitRecords(outcome.stdout)].map((path) => path.slice(2));
}

/** The ignored files of `source` that its `.worktreeinclude` names. */
async function includedFiles(git: Git): Promise<GitPath[]> {
  if (!existsSync(join(git.dir, ".worktreeinclude"))) return [];
  const named = await git.records(["ls-files", "-z", "--others", "--ignored", "--exclude-from=.worktreeinclude"]);
  return ignoredAmong(git, named);
}

/** The agent files that git does not track, from the top of the checkout down to the folder that the task starts in. */
async function untrackedAgentFiles(git: Git, subfolder = ""): Promise<GitPath[]> {
  const folders = ["", ...ancestorsOf(subfolder), subfolder];
  const found = folders
    .flatMap((folder) => agentFiles.map((name) => childOf(folder, name)))
    .filter((path) => statOf(onDisk(git.dir, toGitPath(path))));
  if (found.length === 0) return [];
  const pathspecs = found.flatMap((path) => [
    `:(literal)${path}`,
    ...(statOf(join(git.dir, path))?.isDirectory() ? notSettings : []).map(
      (name) => `:(exclude,literal)${path}/${name}`,
    ),
  ]);
  return git.records(["ls-files", "-z", "--others", "--", ...pathspecs]);
}

/** The checkout that holds the originals of a worktree's copies: for a worker its task's, if Bridge made that. */
export function originOf(context: Context, worktree: WorktreeRecord): string | null {
  const task = worktree.parent && context.inventory.get(worktree.parent);
  return [task?.path, worktree.source].find((dir) => dir && existsSync(join(dir, ".git"))) ?? null;
}

/** Whether something can be made at `path` without replacing anything or passing through a link. */
function isVacant(root: string, path: GitPath): boolean {
  const isPassable = (folder: GitPath) => statOf(onDisk(root, folder))?.isDirectory() ?? true;
  return ancestorsOf(path).every(isPassable) && !statOf(onDisk(root, path));
}

/** Where a link leads, if that is outside its checkout. A relative one would lead nowhere from another checkout. */
function targetOutside(root: string, path: GitPath): string | null {
  const target = resolve(root, displayPath(parentOf(path)), readlinkSync(onDisk(root, path), "utf8"));
  return isInside(target, root) ? null : target;
}

/** Copies in the user's local files wherever the checkout has nothing, and returns the SHA-256 of each copy. */
export async function copyLocalFiles(context: Context, worktree: WorktreeRecord, env: Environment) {
  const origin = originOf(context, worktree);
  if (!origin) return {};
  const git = Git.at(origin, env);
  const inherited = Object.keys(worktree.parent ? context.inventory.get(worktree.parent).copies : {});
  const found = await Promise.all([includedFiles(git), untrackedAgentFiles(git, worktree.subfolder)]);
  const copies: [GitPath, string][] = [];
  for (const path of new Set([Object.keys(worktree.copies), inherited, ...found].flat())) {
    const [from, to] = [onDisk(origin, path), onDisk(worktree.path, path)];
    const stats = statOf(from);
    if (!(stats?.isFile() || stats?.isSymbolicLink()) || !isVacant(worktree.path, path)) continue;
    await makeParent(worktree.path, path);
    const outside = stats.isSymbolicLink() && targetOutside(origin, path);
    await (outside ? symlink(outside, to) : copyEntry(from, to));
    copies.push([path, (await readContent(to))?.content ?? ""]);
  }
  return Object.fromEntries(copies);
}
