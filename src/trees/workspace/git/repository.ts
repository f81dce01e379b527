import { createHash } from "node:crypto";
import { realpathSync, statSync } from "node:fs";
import { basename, dirname } from "node:path";
import type { Environment } from "../../../contract/caller.ts";
import { BridgeError } from "../../../contract/errors.ts";
import type { RepositoryId } from "../../../contract/ids.ts";
import { Git, gitFailure } from "./git.ts";
import { displayPath } from "./paths.ts";

export type Repository = {
  id: RepositoryId;
  commonDir: string;
  /** The main checkout, or the git directory of a bare repository. */
  path: string;
};

/** Where a folder is: its repository, the checkout that holds it (null in a bare one) and its place in that. */
export type Location = { repository: Repository; checkout: string | null; subfolder: string };

export function realFolder(dir: string): string {
  if (statSync(dir, { throwIfNoEntry: false })?.isDirectory()) return realpathSync.native(dir);
  throw new BridgeError("not_found", `There is no folder at ${dir}.`, "Check the path.");
}

export async function locate(dir: string, env: Environment): Promise<Location | null> {
  const folder = realFolder(dir);
  const args = ["rev-parse", "--is-inside-work-tree", "--path-format=absolute", "--git-common-dir", "--show-toplevel"];
  const outcome = await Git.within(folder, { ...env, LC_ALL: "C" }).attempt(args);
  // Without a checkout, git answers the first two questions and fails on the last.
  const [inside, common, top] = outcome.stdout.toString().split("\n");
  if (!common) {
    if (outcome.stderr.includes("not a git repository")) return null;
    throw gitFailure(args, outcome);
  }
  const commonDir = realpathSync.native(common);
  const checkout = inside === "true" && top ? realpathSync.native(top) : null;
  const id = createHash("sha256").update(commonDir).digest("hex").slice(0, 16) as RepositoryId;
  const path = basename(commonDir) === ".git" ? dirname(commonDir) : (checkout ?? commonDir);
  return {
    repository: { id, commonDir, path },
    checkout,
    subfolder: checkout ? folder.slice(checkout.length + 1) : "",
  };
}

export async function requireLocation(dir: string, env: Environment, hint: string): Promise<Location> {
  const location = await locate(dir, env);
  if (!location) throw new BridgeError("not_a_repository", `${dir} is not in a git repository.`, hint);
  return location;
}

export type ListedCheckout = { path: string; branch: string | null };

/** Every checkout that git knows in this repository. */
export async function listCheckouts(git: Git): Promise<ListedCheckout[]> {
  const checkouts: ListedCheckout[] = [];
  for (const line of (await git.records(["worktree", "list", "--porcelain", "-z"])).map(displayPath)) {
    const last = checkouts.at(-1);
    if (line.startsWith("worktree ")) checkouts.push({ path: line.slice("worktree ".length), branch: null });
    else if (line === "bare") checkouts.pop();
    else if (last && line.startsWith("branch refs/heads/")) last.branch = line.slice("branch refs/heads/".length);
  }
  return checkouts;
}
