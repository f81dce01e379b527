import { cpSync, existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Environment } from "../../../contract/caller.ts";
import { BridgeError } from "../../../contract/errors.ts";
import type { WorktreeId } from "../../../contract/ids.ts";
import {
  fillCheckout,
  finishCheckout,
  type Progress,
  register,
  registrationOf,
  removeUnused,
  repositoryGit,
  updateSubmodules,
} from "../checkouts/checkout.ts";
import { copyLocalFiles } from "../checkouts/includes.ts";
import { type Context, exclusively } from "../context.ts";
import { statInside, withScratch } from "../files/disk.ts";
import { Git } from "../git/git.ts";
import { IndexListing } from "../git/index-listing.ts";
import { requireLayout } from "../git/layout.ts";
import { type GitPath, namePaths, statOf } from "../git/paths.ts";
import { listCheckouts } from "../git/repository.ts";
import { setIndex } from "../git/trees.ts";
import { absenceOf, type WorktreeRecord } from "../inventory.ts";
import { indexLines } from "../stamps/scanner.ts";
import { dropIfSpent, finishRemoval, takeBackRemoval } from "./remove.ts";
import { asideFoldersOf, asideParts, putBack } from "./set-aside.ts";

export type Reopening = { reopened: boolean; notices: string[] };

/** Brings a checkout back at its old path, whether Bridge reclaimed it or something else damaged it. */
export function reopen(context: Context, id: WorktreeId, o: Progress): Promise<Reopening> {
  return exclusively(context, id, async (found) => {
    const worktree = await settleRemoval(context, found, o.env);
    if (worktree.kind === "here" && !existsSync(worktree.path)) {
      throw new BridgeError("refused", `The folder ${worktree.path} was moved or deleted.`, "Put it back there.");
    }
    if (["here", "spare"].includes(worktree.kind) || !absenceOf(worktree)) return { reopened: false, notices: [] };
    if (worktree.state === "reclaimed") return { reopened: true, notices: await checkOutAgain(context, worktree, o) };
    const hadFolder = existsSync(worktree.path);
    if (absenceOf(await mend(context, worktree, o.env))) {
      throw new BridgeError("refused", `${worktree.path} now holds another repository.`, "Move it away and try again.");
    }
    const notice = hadFolder
      ? `Connected the files in ${worktree.path} to git again.`
      : `${worktree.path} had been deleted. It is back, without the changes that were not staged or committed.`;
    // After a snapshot is restored, the record may be from before the checkout was reclaimed.
    const leftovers = asideFoldersOf(context.home, worktree.slug).map(
      (folder) => `Earlier files of it are in ${folder}.`,
    );
    return { reopened: true, notices: [notice, ...leftovers] };
  });
}

/** Finishes or takes back a reclaim or a reopen that was cut short. */
export async function settleRemoval(
  context: Context,
  worktree: WorktreeRecord,
  env: Environment,
): Promise<WorktreeRecord> {
  const { phase, id } = worktree;
  if (phase === "reclaiming") await takeBackRemoval(context, worktree);
  if (phase === "removing") await finishRemoval(context, worktree);
  if (phase === "reopening") {
    await removeUnused(context, worktree);
    context.inventory.update(id, { phase: "reclaimed" });
  }
  if (phase === "present" && worktree.setAside && !absenceOf(worktree)) await bringFilesBack(context, worktree, env);
  return context.inventory.get(id);
}

/** The branch to check out, made again if it was deleted, or a commit to detach at. */
async function targetOf(worktree: WorktreeRecord, env: Environment) {
  const git = repositoryGit(worktree, env);
  const { branch, head, baseRef, baseCommit, path } = worktree;
  const elsewhere =
    branch && (await listCheckouts(git)).find((other) => other.branch === branch && other.path !== path);
  if (elsewhere) {
    const message = `The branch ${branch} is checked out in ${elsewhere.path}.`;
    throw new BridgeError("refused", message, "Switch that checkout to another branch and try again.");
  }
  const tip = branch && (await git.commitOf(`refs/heads/${branch}`));
  if (branch && tip) {
    const moved = worktree.state === "reclaimed" && tip !== head;
    return { commit: tip, target: [branch], notices: moved ? [`${branch} has moved since it was reclaimed.`] : [] };
  }
  for (const candidate of [head, baseRef, baseCommit]) {
    const commit = candidate && (await git.commitOf(candidate));
    if (!commit) continue;
    const lost = head && commit !== head ? [`Its commit, ${head.slice(0, 12)}, is gone from the repository.`] : [];
    if (!branch) return { commit, target: ["--detach", commit], notices: lost };
    await git.run(["branch", "--no-track", "--", branch, commit]);
    return {
      commit,
      target: [branch],
      notices: [`${branch} had been deleted. It starts again at ${commit.slice(0, 12)}.`, ...lost],
    };
  }
  throw new BridgeError(
    "refused",
    `The commits of ${worktree.slug} are gone from the repository.`,
    "Start a new task.",
  );
}

async function checkOutAgain(context: Context, reclaimed: WorktreeRecord, o: Progress): Promise<string[]> {
  const { id, path } = reclaimed;
  if (statOf(path) && !(statOf(path)?.isDirectory() && readdirSync(path).length === 0)) {
    throw new BridgeError("refused", `Something else is now at ${path}.`, "Move it away and try again.");
  }
  const { commit, target, notices } = await targetOf(reclaimed, o.env);
  const worktree = context.inventory.update(id, { phase: "reopening" });
  let checkedOutAt: number;
  try {
    o.onProgress?.(`Checking out ${worktree.branch ?? commit} again\n`);
    await register(context, worktree, target, o.env);
    const { settings } = asideParts(context.home, `${worktree.setAside}`);
    if (existsSync(settings)) cpSync(settings, requireLayout(path).gitDir, { recursive: true });
    checkedOutAt = await fillCheckout(path, o.env);
    notices.push(...(await finishCheckout(worktree, commit, o)));
  } catch (error) {
    await settleRemoval(context, worktree, o.env);
    throw error;
  }
  const present = context.inventory.update(
    id,
    { phase: "present", checkedOutAt, usedAt: context.clock.now() },
    "reopened",
  );
  return [`Reopened the checkout at ${path}.`, ...notices, ...(await bringFilesBack(context, present, o.env))];
}

async function bringFilesBack(context: Context, worktree: WorktreeRecord, env: Environment): Promise<string[]> {
  const parts = asideParts(context.home, `${worktree.setAside}`);
  // On another commit, a file that is already there may be newer than the one that was set aside.
  const git = Git.at(worktree.path, env);
  const isSameCommit = (await git.commitOf("HEAD")) === worktree.head;
  const replaced: GitPath[] = [];
  const replaces = (path: GitPath) => isSameCommit && !path.endsWith("/.git") && replaced.push(path) > 0;
  const stayed = await putBack(parts.files, worktree.path, replaces);
  if (replaced.length > 0) {
    // Git calls a file of another size modified without reading it, unless its entry has no size.
    const index = await IndexListing.read(git);
    const lines = new Map(replaced.map((path) => [path, indexLines(index.entriesOf(path))]));
    await setIndex(git, lines, `${worktree.head}`.length);
    await git.attempt(["update-index", "-q", "--refresh"]);
  }
  const copies = { ...worktree.copies, ...(await copyLocalFiles(context, worktree, env)) };
  const gone = Object.keys(copies).filter((path) => !statInside(worktree.path, path));
  await dropIfSpent(parts);
  context.inventory.update(worktree.id, { copies, setAside: undefined });
  const notices = gone.length > 0 ? [`Not copied again, as your checkout no longer has them: ${namePaths(gone)}.`] : [];
  if (stayed.length === 0) return notices;
  return [...notices, `The checkout has its own ${stayed.join(", ")}. The earlier ones are in ${parts.files}.`];
}

/** Makes git and the folder know each other again, after one of them was lost. No existing file is touched. */
async function mend(context: Context, worktree: WorktreeRecord, env: Environment): Promise<WorktreeRecord> {
  const { id, path } = worktree;
  const dotGit = join(path, ".git");
  if (worktree.kind === "spare" || !absenceOf(worktree) || statOf(dotGit)?.isDirectory()) return worktree;
  const gitDir = registrationOf(worktree) ?? (await registerInPlace(context, worktree, env));
  const git = Git.at(gitDir, env).with({ env: { GIT_DIR: gitDir, GIT_WORK_TREE: path } });
  const hadFolder = existsSync(path);
  mkdirSync(path, { recursive: true });
  if (!existsSync(join(gitDir, "index"))) await git.run(["read-tree", "HEAD"]);
  if (!hadFolder)
    await git
      .in(path)
      .with({ env: { GIT_DIR: gitDir, GIT_WORK_TREE: path } })
      .run(["checkout-index", "--all", "--index"]);
  writeFileSync(dotGit, `gitdir: ${gitDir}\n`);
  if (hadFolder) return context.inventory.update(id, {}, "reopened");
  await updateSubmodules(path, env);
  const copies = { ...worktree.copies, ...(await copyLocalFiles(context, worktree, env)) };
  return context.inventory.update(id, { copies, needsSetup: true }, "reopened");
}

/** Git registers only an empty folder, so this registers one elsewhere and points the registration here. */
function registerInPlace(context: Context, worktree: WorktreeRecord, env: Environment): Promise<string> {
  return withScratch(context.home, async (scratch) => {
    const stand = join(scratch, basename(worktree.path));
    await register(context, { ...worktree, path: stand }, (await targetOf(worktree, env)).target, env);
    const { gitDir } = requireLayout(stand);
    mkdirSync(dirname(worktree.path), { recursive: true });
    writeFileSync(join(gitDir, "gitdir"), `${join(worktree.path, ".git")}\n`);
    return gitDir;
  });
}
