import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { RepoSettings, type WorkspaceSettings } from "../../contract/repo-settings.ts";
import { parseToml } from "../../system/toml.ts";
import type { WorktreeRecord } from "./inventory.ts";

export type SettingsPlace = Pick<WorktreeRecord, "source" | "repositoryPath"> & { path?: string };

/** The user's own checkout comes first, because an agent can edit the copy in its worktree. */
export function settingsFileOf({ source, repositoryPath, path }: SettingsPlace): string | null {
  const checkout = [source, repositoryPath, path].find((dir) => dir && existsSync(join(dir, ".git")));
  return checkout ? join(checkout, "bridge.toml") : null;
}

/** What the repository says, and what the user's config.toml says about it. */
export function settingsLayers(
  user: WorkspaceSettings,
  place: SettingsPlace,
): { repo: RepoSettings; own: RepoSettings } {
  const file = settingsFileOf(place);
  const own = Object.entries(user.repos).find(([written]) => {
    const dir = written.replace(/^~(?=\/|$)/, homedir());
    return existsSync(dir) && [place.repositoryPath, place.source].includes(realpathSync.native(dir));
  });
  return { repo: file ? parseToml(file, RepoSettings) : {}, own: own?.[1] ?? {} };
}

export function repoSettingsOf(user: WorkspaceSettings, place: SettingsPlace): RepoSettings {
  const { repo, own } = settingsLayers(user, place);
  return {
    ...repo,
    ...own,
    rebuildable: [...(repo.rebuildable ?? []), ...(own.rebuildable ?? [])],
    retention: { ...user.retention, ...repo.retention, ...own.retention },
    policy: { ...repo.policy, ...own.policy },
  };
}
