import { existsSync, mkdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Environment } from "../../../contract/caller.ts";
import { BridgeError } from "../../../contract/errors.ts";
import { firstFree, slugOf } from "../../../system/slug.ts";
import type { Context } from "../context.ts";
import { Git } from "../git/git.ts";
import { branchOf, layoutOf } from "../git/layout.ts";
import { type Location, locate, type Repository, realFolder, requireLocation } from "../git/repository.ts";
import type { WorktreeRecord } from "../inventory.ts";
import { repoSettingsOf } from "../settings.ts";
import { finishCheckout, type Progress, register, removeUnused, repositoryGit } from "./checkout.ts";
import { copyLocalFiles } from "./includes.ts";
import { buildSpare, fillFromSpare } from "./spare.ts";

/** `sameStartAs` names a sibling whose commit to start from, even if the base has moved since. */
export type NewTask = Progress & { dir: string; title: string; base?: string; sameStartAs?: WorktreeRecord["id"] };

export type Placement = {
  worktree: WorktreeRecord;
  subfolder: string;
  notices: string[];
  /** What takes a scan of the user's own checkout to know, which the agent need not wait for. */
  laterNotices?: Promise<string[]>;
};

type Plan = Pick<WorktreeRecord, "parent" | "baseRef" | "source" | "subfolder"> & {
  repository: Repository;
  kind: "task" | "worker";
  title: string;
  commit: string;
  /** Where its own work begins, if not at `commit`. */
  baseCommit?: string | null;
  /** More to do before the checkout counts as made. */
  fill?: (worktree: WorktreeRecord) => Promise<void>;
};

const offerHere = "or pass --here to work in the folder itself";

export function checkoutsFolder(context: Context, repository: Pick<Repository, "id" | "path">): string {
  return join(context.home, "worktrees", `${slugOf(basename(repository.path))}-${repository.id.slice(0, 6)}`);
}

export async function createTask(context: Context, o: NewTask): Promise<Placement> {
  const location = await requireLocation(o.dir, o.env, `Run \`git init\`, ${offerHere}.`);
  const { repository, checkout: source } = location;
  const settings = repoSettingsOf(context.settings(), { source, repositoryPath: repository.path });
  const base = await resolveBase(Git.within(o.dir, o.env), o.base ?? settings.base);
  if (o.sameStartAs) base.commit = context.inventory.get(o.sameStartAs).baseCommit ?? base.commit;
  const laterNotices = changesLeftBehind(location, o.env).catch(() => []);
  const { subfolder } = location;
  const plan = { repository, kind: "task" as const, title: o.title, parent: null, source, subfolder, ...base };
  const { worktree, notices } = await createCheckout(context, plan, o);
  if (existsSync(join(worktree.path, subfolder))) return { worktree, subfolder, notices, laterNotices };
  notices.push(`${subfolder} is not in the base commit, so the task starts at the top of the repository.`);
  return { worktree, subfolder: "", notices, laterNotices };
}

async function changesLeftBehind({ checkout }: Location, env: Environment): Promise<string[]> {
  if (!checkout) return [];
  // On one thread, since git's twenty would starve the checkout that runs beside this.
  const git = Git.at(checkout, env).with({ config: ["core.preloadIndex=false"] });
  const { stdout } = await git.attempt(["status", "--porcelain", "--untracked-files=normal"]);
  return stdout.length > 0 ? [`${checkout} has uncommitted changes. The task starts without them.`] : [];
}

async function resolveBase(git: Git, base = "HEAD"): Promise<{ commit: string; baseRef: string | null }> {
  const commit = await git.commitOf(base);
  if (!commit && base === "HEAD") {
    throw new BridgeError("refused", "This repository has no commits yet.", `Make a first commit, ${offerHere}.`);
  }
  if (!commit) throw new BridgeError("not_found", `The base "${base}" names no commit.`, "See `git branch --all`.");
  const names = await git.lines(["rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", base]);
  return { commit, baseRef: names.find((name) => /^refs\/(heads|remotes)\//.test(name)) ?? null };
}

/** Makes a branch at `plan.commit` and a checkout of it, or leaves nothing behind. */
export async function createCheckout(context: Context, plan: Plan, o: Progress) {
  const { id } = await recordIntent(context, plan, o.env);
  return context.locks.run(id, async () => {
    const worktree = context.inventory.get(id);
    try {
      o.onProgress?.(`Checking out ${worktree.branch}\n`);
      mkdirSync(dirname(worktree.path), { recursive: true });
      // Made from a commit id, the branch gets no upstream, so a plain push cannot reach the base.
      await repositoryGit(worktree, o.env).run(["branch", "--no-track", `${worktree.branch}`, plan.commit]);
      await register(context, worktree, [`${worktree.branch}`], o.env);
      const { checkedOutAt, wantsSpare } = await fillFromSpare(context, worktree, plan.commit, o.env);
      const notices = await finishCheckout(worktree, plan.commit, o);
      const copies = await copyLocalFiles(context, worktree, o.env);
      await plan.fill?.({ ...worktree, copies });
      const replenish = (signal: AbortSignal) => buildSpare(context, worktree, o.env, signal);
      if (wantsSpare) context.background.start("bridge: no spare checkout was made", replenish);
      return { worktree: context.inventory.update(id, { phase: "present", copies, checkedOutAt }, "created"), notices };
    } catch (error) {
      await undoCreation(context, worktree, o.env);
      throw error;
    }
  });
}

async function recordIntent(context: Context, plan: Plan, env: Environment): Promise<WorktreeRecord> {
  const { repository, kind, parent, baseRef, source } = plan;
  const patterns = ["refs/heads/bridge", "refs/heads/bridge-*", "refs/remotes/*/bridge/*", "refs/remotes/*/bridge-*"];
  const listing = ["for-each-ref", "--format=%(refname:lstrip=2)", ...patterns];
  const branches = await repositoryGit(repository, env).lines(listing);
  // Git cannot hold both a branch named "bridge" and branches below it.
  const prefix = branches.includes("bridge") ? "bridge-" : "bridge/";
  const used = new Set(branches.map((name) => new RegExp(`(?:^|/)${prefix}([^/]+)`).exec(name)?.[1]));
  const folder = checkoutsFolder(context, repository);
  const slug = firstFree(
    slugOf(plan.title),
    (name) => used.has(name) || context.inventory.hasSlug(name) || existsSync(join(folder, name)),
  );
  return context.inventory.add({
    ...repositoryFields(repository),
    ...{ slug, kind, parent, baseRef, source },
    path: join(folder, slug),
    branch: prefix + slug,
    ownBranch: prefix + slug,
    subfolder: plan.subfolder,
    phase: "creating",
    baseCommit: plan.baseCommit ?? plan.commit,
    head: plan.commit,
    copies: {},
    needsSetup: true,
  });
}

function repositoryFields(repository: Repository | undefined) {
  const { id = null, path = null, commonDir = null } = repository ?? {};
  return { repository: id, repositoryPath: path, commonDir };
}

export async function undoCreation(context: Context, worktree: WorktreeRecord, env: Environment): Promise<void> {
  await removeUnused(context, worktree);
  if (existsSync(worktree.commonDir ?? "")) {
    // Naming the commit deletes the branch only if nothing was added to it.
    const args = ["update-ref", "-d", `refs/heads/${worktree.branch}`, `${worktree.head}`];
    await repositoryGit(worktree, env).attempt(args);
  }
  context.inventory.remove(worktree.id);
}

/** The user's own folder as a worktree. There is one record for it, however many sessions work there. */
export async function useFolder(context: Context, o: { dir: string; env: Environment }): Promise<Placement> {
  const found = await locate(o.dir, o.env);
  const location = found?.checkout ? found : undefined;
  const path = location?.checkout ?? realFolder(o.dir);
  const fields = repositoryFields(location?.repository);
  const baseCommit = location ? await Git.at(path, o.env).commitOf("HEAD") : null;
  const layout = location && layoutOf(path);
  const known = context.inventory.at(path).find(({ repository }) => repository === fields.repository);
  // In the user's own folder, the work to review begins where the newest session did.
  const worktree =
    (known?.kind === "here" ? context.inventory.update(known.id, { baseCommit }) : known) ??
    context.inventory.add({
      ...fields,
      path,
      slug: firstFree(slugOf(basename(path)), (name) => context.inventory.hasSlug(name)),
      kind: "here",
      phase: "present",
      parent: null,
      branch: layout ? branchOf(layout) : null,
      baseRef: null,
      baseCommit,
      source: path,
      copies: {},
    });
  const notices = location ? [] : [`${path} is not a git checkout, so Bridge cannot tell when its files change.`];
  return { worktree, subfolder: location?.subfolder ?? "", notices };
}
