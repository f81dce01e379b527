import { existsSync } from "node:fs";
import type { Environment } from "../../../contract/caller.ts";
import { messageOf } from "../../../contract/errors.ts";
import { registrationOf } from "../checkouts/checkout.ts";
import { originOf } from "../checkouts/includes.ts";
import type { Context } from "../context.ts";
import { fileAt } from "../files/change.ts";
import { withScratch } from "../files/disk.ts";
import { isCopy, isNested, type Look, lookAt, workOf } from "../files/look.ts";
import { requireLayout } from "../git/layout.ts";
import type { GitPath } from "../git/paths.ts";
import type { Entries } from "../git/trees.ts";
import { absenceOf, type WorktreeRecord } from "../inventory.ts";
import { repoSettingsOf } from "../settings.ts";
import { readGitState } from "./git-state.ts";
import { mountsInside } from "./occupants.ts";
import { survey } from "./survey.ts";
import { type Facts, reasonsToKeep } from "./verdict.ts";

/** Why this record has no checkout that Bridge may remove, if so. */
export function whyNotRemovable(worktree: WorktreeRecord): string | null {
  const { kind, path, commonDir, slug } = worktree;
  if (kind === "here") return "it is your own folder";
  if (kind === "spare") return "it is a spare, which holds no work; `bridge worktree reclaim` removes it";
  if (!absenceOf(worktree)) {
    const isItsOwn = registrationOf(worktree) === requireLayout(path).gitDir;
    return isItsOwn ? null : "its .git file leads to another checkout; see `git worktree repair`";
  }
  if (!existsSync(commonDir ?? ""))
    return `its repository is gone from ${commonDir}; put that back, or delete ${path} yourself`;
  const mend = `\`bridge worktree reopen ${slug}\``;
  if (!existsSync(path)) return `its folder is gone; ${mend} makes it again`;
  const cause = registrationOf(worktree) ? "it has lost its .git file" : "git has forgotten it";
  return `${cause}, so its files cannot be compared with any commit; ${mend} connects them again`;
}

/** `saved` holds the uncommitted files that a rescue commit has. */
export async function gatherFacts(
  context: Context,
  look: Look,
  scratch: string,
  saved: Entries = new Map(),
): Promise<Facts> {
  const { worktree, git, index } = look;
  const { gitDir } = requireLayout(worktree.path);
  const origin = originOf(context, worktree);
  const isUnchangedCopy = async (path: GitPath) => {
    // A worker's originals may themselves be set aside by the time it is reopened.
    if (!origin || origin !== worktree.source || !isCopy(worktree, path)) return false;
    const [copy, original] = [await fileAt(worktree.path, path), await fileAt(origin, path)];
    return !!copy && copy.content === original?.content && copy.mode === original.mode;
  };
  const work = workOf(look);
  const [gitState, mounts, found] = await Promise.all([
    readGitState(gitDir, git.env),
    mountsInside(worktree.path),
    survey({
      ...{ git, index, gitDir, scratch, saved, isUnchangedCopy },
      dirtyNested: new Set(work.filter(isNested).map(({ path }) => path)),
      checkedOutAt: worktree.checkedOutAt ?? 0,
      rebuildable: repoSettingsOf(context.settings(), worktree).rebuildable ?? [],
    }),
  ]);
  // A copy that is staged or committed is git's to account for, like any other file.
  const tracked = [...look.dirty.paths()].filter(({ path, index }) => isCopy(worktree, path) && index.length > 0);
  const uncommitted = [...work, ...tracked].map(({ path }) => path);
  return { ...gitState, ...found, mounts, uncommitted, hasCommit: look.head !== null };
}

export function unanswered(error: unknown): string {
  return `Bridge could not tell that nothing would be lost: ${messageOf(error)}`;
}

/** What reclaiming would lose, processes aside. It changes nothing. */
export async function inspect(
  context: Context,
  worktree: WorktreeRecord,
  env: Environment,
): Promise<{ reasons: string[]; facts?: Facts }> {
  const obstacle = whyNotRemovable(worktree);
  if (obstacle) return { reasons: [obstacle] };
  try {
    const look = await lookAt(context, worktree, env);
    const facts = await withScratch(context.home, (scratch) => gatherFacts(context, look, scratch));
    return { reasons: reasonsToKeep(facts), facts };
  } catch (error) {
    return { reasons: [unanswered(error)] };
  }
}
