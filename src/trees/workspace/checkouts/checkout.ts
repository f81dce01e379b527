import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Environment } from "../../../contract/caller.ts";
import { BridgeError } from "../../../contract/errors.ts";
import { withoutGitVariables } from "../../../contract/git-environment.ts";
import { isExecutable } from "../../../system/executable.ts";
import type { Context } from "../context.ts";
import { Git } from "../git/git.ts";
import { readIfPresent, requireLayout } from "../git/layout.ts";
import { runProgram } from "../git/program.ts";
import type { WorktreeRecord } from "../inventory.ts";

export type Progress = { env: Environment; onProgress?: (text: string) => void };

export function commonDirOf({ commonDir, path }: Pick<WorktreeRecord, "commonDir" | "path">): string {
  if (commonDir && existsSync(commonDir)) return commonDir;
  const message = commonDir ? `The repository at ${commonDir} was moved or deleted.` : `${path} is in no repository.`;
  throw new BridgeError("refused", message, commonDir ? "Put it back there and try again." : "Run `git init` there.");
}

/** Git for the repository as a whole, which works whether or not the checkout is there. */
export function repositoryGit(worktree: Pick<WorktreeRecord, "commonDir" | "path">, env: Environment): Git {
  const commonDir = commonDirOf(worktree);
  return Git.at(commonDir, env).with({ env: { GIT_DIR: commonDir } });
}

/** The folder in which git keeps the HEAD and index of the checkout at `path`, even if the checkout is gone. */
export function registrationOf({ commonDir, path }: Pick<WorktreeRecord, "commonDir" | "path">): string | null {
  const all = commonDir && join(commonDir, "worktrees");
  if (!all || !existsSync(all)) return null;
  const dirs = readdirSync(all).map((name) => join(all, name));
  const pointsHere = (dir: string, pointer: string | null) =>
    pointer !== null && [pointer, join(dir, pointer)].includes(join(path, ".git"));
  return dirs.find((dir) => pointsHere(dir, readIfPresent(join(dir, "gitdir")))) ?? null;
}

/** For the system's own tools, whatever the caller's PATH holds. */
export const systemEnvironment = { PATH: "/usr/bin:/bin:/run/current-system/sw/bin" };

/** Deletes folders in another process, without following links. Read-only folders inside do not stop it. */
export async function removeFolder(...dirs: string[]): Promise<void> {
  const options = { cwd: "/", env: systemEnvironment };
  if ((await runProgram("rm", ["-rf", "--", ...dirs], options)).code === 0) return;
  await runProgram(
    "find",
    [...dirs, "-type", "d", "!", "-perm", "-700", "-exec", "chmod", "u+rwx", "{}", ";"],
    options,
  );
  const { code, stderr } = await runProgram("rm", ["-rf", "--", ...dirs], options);
  if (code !== 0) throw new BridgeError("failed", `Could not delete ${dirs[0]}: ${stderr}`, "Delete it yourself.");
}

type Checkout = Pick<WorktreeRecord, "commonDir" | "path">;

/** Removes git's note of a checkout. The pointer by which it is found goes last, so that this can be repeated. */
export function forgetRegistration(context: Context, worktree: Checkout): Promise<void> {
  return context.locks.run(worktree.commonDir ?? "", async () => {
    const registration = registrationOf(worktree);
    if (!registration) return;
    const rest = readdirSync(registration).filter((name) => !["gitdir", "HEAD", "commondir"].includes(name));
    await removeFolder(...rest.map((name) => join(registration, name)));
    await removeFolder(registration);
  });
}

/** Removes a checkout that nobody has worked in, and git's note of it. */
export async function removeUnused(context: Context, worktree: WorktreeRecord): Promise<void> {
  await context.stamper.release(worktree.id);
  await removeFolder(worktree.path);
  await forgetRegistration(context, worktree);
}

/**
 * The first step of `git worktree add`: an empty folder that git knows. `target` is a branch, or `--detach` and a
 * commit. Only this step holds the repository's lock, so that checkouts run side by side.
 */
export async function register(
  context: Context,
  worktree: Checkout & Pick<WorktreeRecord, "source">,
  target: string[],
  env: Environment,
): Promise<void> {
  const { source, path } = worktree;
  // Run from the source, git carries its sparse patterns over.
  const from = source && existsSync(join(source, ".git")) ? Git.at(source, env) : repositoryGit(worktree, env);
  await context.locks.run(commonDirOf(worktree), () => from.run(["worktree", "add", "--no-checkout", path, ...target]));
}

/** The second step: the files. Returns a time that every later change to them is sure to be after. */
export async function fillCheckout(path: string, env: Environment): Promise<number> {
  const git = Git.at(path, env).with({ config: ["checkout.workers=0"] });
  await git.run(["reset", "--hard", "--quiet", "--no-recurse-submodules"]);
  return writtenAt(join(requireLayout(path).gitDir, "index"));
}

/** Just before the file system's own time for `file`, which lags the clock. */
export function writtenAt(file: string): number {
  return Math.floor(statSync(file).mtimeMs) - 1;
}

/** The last step: the user's post-checkout hook, called as git calls it, then submodules. Returns notices. */
export async function finishCheckout(worktree: WorktreeRecord, commit: string, o: Progress): Promise<string[]> {
  const { path, source } = worktree;
  const from = Git.at(source && existsSync(join(source, ".git")) ? source : path, o.env);
  const hook = await from.text(["rev-parse", "--path-format=absolute", "--git-path", "hooks/post-checkout"]);
  if (isExecutable(hook)) {
    const args = ["0".repeat(commit.length), commit, "1"];
    const { code, stdout, stderr } = await runProgram(hook, args, { cwd: path, env: withoutGitVariables(o.env) });
    if (code !== 0) {
      const output = stderr || stdout.subarray(-2000).toString().trim();
      throw new BridgeError("git", `The post-checkout hook failed with exit code ${code}: ${output}`, `Fix ${hook}.`);
    }
  }
  if (existsSync(join(path, ".gitmodules"))) o.onProgress?.("Initialising submodules\n");
  return updateSubmodules(path, o.env);
}

/** All of them, unless `only` names some. */
export async function updateSubmodules(path: string, env: Environment, only: string[] = []): Promise<string[]> {
  if (!existsSync(join(path, ".gitmodules"))) return [];
  // `update --init` would write each URL into the user's config; marking them active for this one call does not.
  const git = Git.at(path, env).with({ config: ["submodule.active=."] });
  const pathspecs = only.map((name) => `:(literal)${name}`);
  const { code, stderr } = await git.attempt(["submodule", "update", "--recursive", "--quiet", "--", ...pathspecs]);
  return code === 0 ? [] : [`Submodules were not initialised: ${stderr}`];
}
