import { copyFileSync, existsSync, mkdirSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import type { Environment } from "../../../contract/caller.ts";
import { newId } from "../../../store/ids.ts";
import { forgetRegistration, registrationOf, removeFolder } from "../checkouts/checkout.ts";
import type { Context } from "../context.ts";
import { flush } from "../files/disk.ts";
import { flushed, Git } from "../git/git.ts";
import { type GitPath, namePaths, statOf } from "../git/paths.ts";
import { observe, type WorktreeRecord } from "../inventory.ts";
import { anchorCommits, carriedFiles } from "./git-state.ts";
import { allProcesses, occupantsOf } from "./occupants.ts";
import { asideParts, move, putBack, setAside } from "./set-aside.ts";
import { findIn } from "./survey.ts";
import { reasonsOfOccupants } from "./verdict.ts";

/** Returns a file whose time is before that of every change from now on, however coarse the file system's clock. */
export async function markTime(scratch: string): Promise<string> {
  const touch = () => {
    const file = join(scratch, newId());
    writeFileSync(file, "");
    return { file, at: statOf(file)?.mtimeNs };
  };
  const marker = touch();
  while (touch().at === marker.at) await setTimeout(2);
  return marker.file;
}

/** Where a checkout waits between leaving its path and being deleted. */
function limboOf({ path, id }: WorktreeRecord): string {
  return join(dirname(path), `.removing-${id}`);
}

export type Removal = {
  env: Environment;
  gitDir: string;
  /** From `markTime`, taken before the facts were gathered. */
  marker: string;
  aside: GitPath[];
  /** Whether the checkout's git directory holds more than anchors can save. */
  savesGitDir?: boolean;
  announce: string;
};

/**
 * Removes a checkout that was found safe to remove. It first takes the folder away from its path, where nothing new
 * can reach it, and then proves that nothing has changed since `marker`; otherwise it puts it back and says why.
 */
export async function removeCheckout(context: Context, found: WorktreeRecord, o: Removal) {
  const { id, path, slug } = found;
  const git = Git.at(path, o.env).with({ config: [flushed] });
  const head = (await git.commitOf("HEAD")) ?? undefined;
  const anchors = await anchorCommits(git, o.gitDir, slug);
  const name = `${slug}-${newId()}`;
  const parts = asideParts(context.home, name);
  const intent = { phase: "reclaiming" as const, branch: observe(found).branch, head, setAside: name };
  const worktree = context.inventory.update(id, { ...intent, savesGitDir: o.savesGitDir });
  const limbo = limboOf(worktree);
  try {
    await context.stamper.release(id);
    renameSync(path, limbo);
    // Processes first: one that writes and exits in between still leaves its mark on the files.
    const reasons = reasonsOfOccupants(occupantsOf(limbo, await allProcesses(o.env)));
    const changed = await changedSince(o.marker, limbo, o.gitDir);
    if (changed.length > 0) reasons.push(`it changed while it was being checked: ${namePaths(changed)}`);
    if (reasons.length > 0) {
      await takeBackRemoval(context, worktree);
      return { reasons, anchors };
    }
    for (const file of carriedFiles.filter((carried) => existsSync(join(o.gitDir, carried)))) {
      mkdirSync(dirname(join(parts.settings, file)), { recursive: true, mode: 0o700 });
      copyFileSync(join(o.gitDir, file), join(parts.settings, file));
    }
    await setAside(limbo, o.aside, parts.files);
    if (existsSync(parts.all)) for (const folder of [parts.all, dirname(parts.all)]) await flush(folder);
  } catch (error) {
    await takeBackRemoval(context, worktree);
    throw error;
  }
  const removing = context.inventory.update(
    id,
    { phase: "removing", needsSetup: true, setupFailed: undefined },
    o.announce,
  );
  await finishRemoval(context, removing);
  return { reasons: [], anchors };
}

async function changedSince(marker: string, folder: string, gitDir: string): Promise<GitPath[]> {
  const [files, gitFiles] = await Promise.all([
    // Moving the folder changed its own change time, so for that one the modification time speaks.
    findIn(folder, [""], ["(", "-newer", marker, "-path", "./", "-o", "-cnewer", marker, "!", "-path", "./", ")"]),
    findIn(gitDir, [""], ["!", "-type", "d", "!", "-name", "sharedindex.*", "-cnewer", marker]),
  ]);
  const named = files.filter(Boolean).concat(gitFiles.map((file) => `git's ${file}`));
  return named.length === 0 && files.length > 0 ? ["."] : named;
}

/** For phase `reclaiming`: nothing has been deleted yet, so the checkout goes back as it was. */
export async function takeBackRemoval(context: Context, worktree: WorktreeRecord): Promise<void> {
  const { id, path } = worktree;
  const limbo = limboOf(worktree);
  const parts = asideParts(context.home, `${worktree.setAside}`);
  if (existsSync(limbo)) {
    if (existsSync(path) && readdirSync(path).length > 0) {
      // Something made the folder again and wrote there. Both its files and the checkout's are kept.
      const made = join(parts.all, "written-meanwhile");
      mkdirSync(parts.all, { recursive: true, mode: 0o700 });
      await move(Buffer.from(path), Buffer.from(made));
      await putBack(made, limbo, () => false);
    }
    await putBack(parts.files, limbo, () => false);
    renameSync(limbo, path);
  }
  await dropIfSpent(parts);
  context.inventory.update(id, { phase: "present", setAside: undefined });
}

/** Removes a checkout's folder under `set-aside/` once it holds none of the user's files. */
export async function dropIfSpent({ all }: ReturnType<typeof asideParts>): Promise<void> {
  if (existsSync(all) && readdirSync(all).every((name) => name === "git-settings")) await removeFolder(all);
}

/** For phase `removing`: all that matters is safe, and what is left gets deleted. */
export async function finishRemoval(context: Context, worktree: WorktreeRecord): Promise<void> {
  const registration = worktree.savesGitDir && registrationOf(worktree);
  if (registration) {
    const { all, gitDir } = asideParts(context.home, `${worktree.setAside}`);
    mkdirSync(all, { recursive: true, mode: 0o700 });
    if (!existsSync(gitDir)) await move(Buffer.from(registration), Buffer.from(gitDir));
  }
  await forgetRegistration(context, worktree);
  await removeFolder(limboOf(worktree));
  // Otherwise the next commit, which blocks the daemon, would wait for the file system to write out every deletion.
  if (existsSync(dirname(worktree.path))) await flush(dirname(worktree.path));
  context.inventory.update(worktree.id, { phase: "reclaimed" });
}
