import { existsSync, readFileSync, realpathSync } from "node:fs";
import { join, resolve } from "node:path";
import { BridgeError, systemCodeOf } from "../../../contract/errors.ts";
import { statOf } from "./paths.ts";

/** Where a checkout's own git files are, and where those that it shares with the repository are. */
export type Layout = { gitDir: string; commonDir: string };

/** The trimmed text of a small file, or null if there is no such file. */
export function readIfPresent(file: string): string | null {
  try {
    return readFileSync(file, "utf8").trim();
  } catch (error) {
    if (["ENOENT", "ENOTDIR", "EISDIR"].includes(systemCodeOf(error) ?? "")) return null;
    throw error;
  }
}

/** Null unless `root` itself is a checkout that git still knows. */
export function layoutOf(root: string): Layout | null {
  const dotGit = join(root, ".git");
  const pointer = statOf(dotGit)?.isFile() ? readIfPresent(dotGit)?.replace(/^gitdir: /, "") : undefined;
  const gitDir = pointer ? resolve(root, pointer) : dotGit;
  if (!existsSync(join(gitDir, "HEAD"))) return null;
  const commonDir = resolve(gitDir, readIfPresent(join(gitDir, "commondir")) ?? ".");
  return { gitDir, commonDir: realpathSync.native(commonDir) };
}

export function requireLayout(root: string): Layout {
  const layout = layoutOf(root);
  if (!layout) throw new BridgeError("refused", `${root} is not a git checkout.`, "See `bridge worktree list`.");
  return layout;
}

/** The branch that is checked out, or null on a detached HEAD. */
export function branchOf({ gitDir }: Layout): string | null {
  return /^ref: refs\/heads\/(.+)/.exec(readIfPresent(join(gitDir, "HEAD")) ?? "")?.[1] ?? null;
}
