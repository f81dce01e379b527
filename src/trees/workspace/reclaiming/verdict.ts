import { type GitPath, namePaths } from "../git/paths.ts";
import type { GitState } from "./git-state.ts";
import type { Occupant } from "./occupants.ts";
import type { Survey } from "./survey.ts";

export type Facts = GitState & Survey & { uncommitted: GitPath[]; mounts: string[]; hasCommit: boolean };

const maxAsideBytes = 100 * 1024 * 1024;

function stated(reasons: (string | false | null)[]): string[] {
  return reasons.filter((reason) => typeof reason === "string");
}

/** What keeps a checkout even when all of its work is saved first. */
export function reasonsNotToRemove({ lock, mounts }: Facts): string[] {
  return stated([
    lock !== null && `it is locked${lock ? ` (${lock})` : ""}; \`git worktree unlock\` releases it`,
    mounts.length > 0 && `a file system is mounted at ${mounts.join(", ")}`,
  ]);
}

/** Everything that removing the checkout would lose. */
export function reasonsToKeep(facts: Facts): string[] {
  const { uncommitted, operation, unknown, submodules, repositories, aside, asideBytes } = facts;
  const mebibytes = Math.ceil(asideBytes / 1024 / 1024);
  return stated([
    uncommitted.length > 0 && `it has uncommitted changes: ${namePaths(uncommitted)}`,
    operation && `a ${operation} is in progress`,
    !facts.hasCommit && "it is on a branch that has no commit yet",
    ...reasonsNotToRemove(facts),
    submodules.length > 0 && `a submodule holds work that exists nowhere else: ${submodules.join(", ")}`,
    repositories.length > 0 && `it holds another repository: ${namePaths(repositories)}`,
    unknown.length > 0 && `its git directory holds files that Bridge does not recognise: ${namePaths(unknown)}`,
    asideBytes > maxAsideBytes &&
      `its ignored files come to ${mebibytes} MiB, and only 100 MiB is set aside: ${namePaths(aside)} ` +
        "(list those that a build makes as `rebuildable` in bridge.toml)",
  ]);
}

export function reasonsOfOccupants(occupants: Occupant[]): string[] {
  return occupants.map(({ name, pid }) => `${name} (pid ${pid}) is working inside`);
}
