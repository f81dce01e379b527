import { existsSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import type { Environment } from "../../../contract/caller.ts";
import { messageOf } from "../../../contract/errors.ts";
import type { RepositoryId, WorktreeId } from "../../../contract/ids.ts";
import type { ListedWorktree, Sweep } from "../../../contract/workspace.ts";
import { mapLimited } from "../../../system/pace.ts";
import { commonDirOf, removeFolder, repositoryGit, systemEnvironment } from "../checkouts/checkout.ts";
import type { Context } from "../context.ts";
import { scratchRoot, withScratch } from "../files/disk.ts";
import { isMerged } from "../finishing/base.ts";
import { Git } from "../git/git.ts";
import { isInside, statOf } from "../git/paths.ts";
import { runProgram } from "../git/program.ts";
import { listCheckouts } from "../git/repository.ts";
import { withPrivateObjects } from "../git/trees.ts";
import { absenceOf, observe, type WorktreeRecord } from "../inventory.ts";
import { unknownCheckouts } from "../restored.ts";
import { repoSettingsOf } from "../settings.ts";
import { allProcesses } from "./occupants.ts";
import { type ReclaimOptions, reclaim, type Tenants } from "./reclaim.ts";
import { breachOf, nominate, policyOf } from "./retention.ts";

const scratchLifeMs = 24 * 3_600_000;

async function sizeOf(path: string): Promise<number | null> {
  const { stdout } = await runProgram("du", ["-sk", path], { cwd: "/", env: systemEnvironment });
  return stdout.length > 0 ? Number.parseInt(stdout.toString(), 10) * 1024 : null;
}

function keptBy(error: unknown) {
  return { reclaimed: false, reasons: [messageOf(error)] };
}

/** Never an empty group. */
type Group = [WorktreeRecord, ...WorktreeRecord[]];

function byRepository(worktrees: WorktreeRecord[]): Group[] {
  return [...Map.groupBy(worktrees, ({ repository }) => repository).values()] as Group[];
}

async function hasMerged(context: Context, worktree: WorktreeRecord, env: Environment): Promise<boolean> {
  if (absenceOf(worktree)) return false;
  return withScratch(context.home, async (scratch) => {
    const git = withPrivateObjects(Git.at(worktree.path, env), commonDirOf(worktree), scratch);
    return isMerged(git, worktree, `${await git.commitOf("HEAD")}`);
  }).catch(() => false);
}

/** Offers the coordinator what retention nominates, in every repository, and keeps the file states in their budget. */
export async function sweep(context: Context, o: ReclaimOptions): Promise<Sweep> {
  const result: Sweep = { worktrees: [], breaches: [] };
  const owned = context.inventory.inPhase("present").filter(({ kind, path }) => kind !== "here" && existsSync(path));
  for (const worktrees of byRepository(owned)) {
    await sweepRepository(context, worktrees, o, result).catch((error) => {
      result.breaches.push(`${worktrees[0].repositoryPath} was not swept: ${messageOf(error)}`);
    });
  }
  if (o.dryRun) return result;
  await context.fileStates.sweep();
  await clearScratch(context, Date.now() - scratchLifeMs);
  return result;
}

async function sweepRepository(context: Context, worktrees: Group, o: ReclaimOptions, result: Sweep) {
  const policy = policyOf(repoSettingsOf(context.settings(), worktrees[0]).retention ?? {}, !!o.unasked);
  let checkouts = await mapLimited(worktrees, 2, async (worktree) => ({
    ...worktree,
    bytes: (await sizeOf(worktree.path)) ?? 0,
    merged: await hasMerged(context, worktree, o.env),
  }));
  const refused = new Set<(typeof checkouts)[number]>();
  const next = () => nominate(checkouts, refused, policy, context.clock.now());
  for (let nominee = next(); nominee && !o.signal?.aborted; nominee = next()) {
    const { checkout, why } = nominee;
    const { reclaimed, reasons } = await reclaim(context, checkout.id, o).catch(keptBy);
    if (reclaimed) checkouts = checkouts.filter((other) => other !== checkout);
    else refused.add(checkout);
    const shown = reclaimed && !o.dryRun ? { ...observe(checkout), state: "reclaimed" as const } : observe(checkout);
    result.worktrees.push({ ...shown, slug: checkout.slug, nominated: why, reclaimed, reasons });
  }
  const breach = breachOf(checkouts, policy);
  if (breach) result.breaches.push(`${worktrees[0].repositoryPath} is ${breach}, and no more can go without loss.`);
}

export async function clearScratch(context: Context, before: number): Promise<void> {
  const root = scratchRoot(context.home);
  for (const name of existsSync(root) ? readdirSync(root) : []) {
    if (Number(statOf(join(root, name))?.mtimeMs) < before) await removeFolder(join(root, name));
  }
}

/** `inspect` also measures each checkout and asks why it is kept, which reads all of its files' names. */
export type ListOptions = { env: Environment; tenants: Tenants; inspect?: boolean; repository?: RepositoryId };

/** Bridge's worktrees, and the others that git or the data directory holds. */
export async function listWorktrees(context: Context, o: ListOptions): Promise<ListedWorktree[]> {
  const all = context.inventory.inPhase("present", "creating", "reclaiming", "reopening", "removing", "reclaimed");
  const known = all.filter(({ repository }) => !o.repository || repository === o.repository);
  const processes = o.inspect ? allProcesses(o.env) : undefined;
  // Its failure becomes each checkout's reason, and there may be no checkout to await it.
  processes?.catch(() => {});
  const listed = await mapLimited(known, 2, async (worktree): Promise<ListedWorktree> => {
    const { id, slug, kind, phase, path, repositoryPath, usedAt } = worktree;
    const looks = o.inspect && phase === "present";
    const [bytes, verdict] = await Promise.all([
      looks && kind !== "here" ? sizeOf(path) : null,
      looks ? reclaim(context, id, { ...o, processes, dryRun: true }).catch(keptBy) : null,
    ]);
    const facts = {
      repository: repositoryPath,
      usedAt: new Date(usedAt).toISOString(),
      reasons: verdict?.reasons ?? null,
    };
    return { ...observe(worktree), slug, kind, bytes, ...facts };
  });

  const paths = new Set(all.map(({ path }) => path));
  const root = join(context.home, "worktrees");
  const addForeign = (path: string, branch: string | null, repository: string | null) => {
    if (paths.has(path) || path === repository) return;
    paths.add(path);
    const reason = isInside(path, root) ? "this history has no record of it" : "Bridge did not make it";
    const state = existsSync(path) ? "present" : "missing";
    const unknown = { slug: basename(path), kind: "foreign" as const, usedAt: null, bytes: null };
    listed.push({ id: path as WorktreeId, path, branch, state, repository, reasons: [reason], ...unknown });
  };
  for (const [first] of byRepository(known.filter(({ commonDir }) => existsSync(commonDir ?? "")))) {
    for (const { path, branch } of await listCheckouts(repositoryGit(first, o.env)).catch(() => [])) {
      addForeign(path, branch, first.repositoryPath);
    }
  }
  for (const path of o.repository ? [] : unknownCheckouts(context)) addForeign(path, null, null);
  return listed;
}
