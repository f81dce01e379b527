import type { Environment } from "../../contract/caller.ts";
import { BridgeError } from "../../contract/errors.ts";
import type { WorktreeId } from "../../contract/ids.ts";
import type { FileDiff } from "../../contract/workspace.ts";
import { type Progress, repositoryGit } from "./checkouts/checkout.ts";
import { createCheckout, type Placement } from "./checkouts/create.ts";
import { type Context, exclusively } from "./context.ts";
import { applyChange, dropChange } from "./files/change.ts";
import { type DiffOptions, diffTrees } from "./files/diff.ts";
import { withScratch } from "./files/disk.ts";
import { fileEntries, isCopy, isNested, type Look, lookAt, workOf } from "./files/look.ts";
import { editsFor } from "./files/tree-edits.ts";
import { flushed, withoutHooks } from "./git/git.ts";
import { gitlinkMode } from "./git/index-listing.ts";
import { treeChanges } from "./git/objects.ts";
import { displayPath, type GitPath, namePaths } from "./git/paths.ts";
import { commitAsBridge, mergeSince, treeOf, writeTree } from "./git/trees.ts";
import { absenceOf, observe, repositoryOf, type WorktreeRecord } from "./inventory.ts";

/** `paths` are those that change in the task. Nothing is applied while there is a conflict or a path out of scope. */
export type Adoption = { applied: boolean; paths: string[]; conflicts: string[]; outOfScope: string[] };

export type AdoptOptions = {
  worker: WorktreeId;
  allowed: (path: string) => boolean;
  env: Environment;
  dryRun?: boolean;
};

/** The tree of the checkout's files as they are, without its copies, even those that an agent committed. */
function treeOfFiles(context: Context, look: Look): Promise<string> {
  const git = look.git.with({ config: [flushed] });
  return withScratch(context.home, async (scratch) => {
    const entries = await fileEntries(git, scratch, workOf(look));
    for (const path of Object.keys(look.worktree.copies)) entries.set(path, null);
    return writeTree(git, scratch, look.head, entries);
  });
}

function nestedWork(look: Look): GitPath[] {
  return workOf(look)
    .filter(isNested)
    .map(({ path }) => path);
}

export async function createWorker(
  context: Context,
  o: Progress & { task: WorktreeId; title: string },
): Promise<Placement> {
  const look = await exclusively(context, o.task, async (task) => {
    const found = await lookAt(context, task, o.env);
    return { ...found, tree: await treeOfFiles(context, found) };
  });
  const { git, head, tree, worktree: task } = look;
  const isCommitted = head && tree === (await treeOf(git, head));
  const commit = isCommitted ? head : await commitAsBridge(git, tree, [head], `Starting files of: ${o.title}`);
  const plan = { repository: repositoryOf(task), title: o.title, commit, source: task.source, baseRef: null };
  const { worktree, notices } = await createCheckout(context, { ...plan, kind: "worker", parent: task.id }, o);
  const nested = nestedWork(look);
  if (nested.length > 0) notices.push(`The worker starts without the changes inside ${namePaths(nested)}.`);
  return { worktree, subfolder: "", notices };
}

/** Commits the worker's files to its branch, and returns every path that it has changed since it started. */
export function commitWorkerResult(context: Context, id: WorktreeId, env: Environment): Promise<string[]> {
  return exclusively(context, id, async (found) => {
    const worker = absenceOf(found) ? found : await commitFiles(context, found, env);
    const changes = await treeChanges(repositoryGit(worker, env), worker.baseCommit, resultOf(worker));
    await context.stamper.releaseIfIdle(id);
    return [...new Set([...changes.keys(), ...(worker.result?.nested ?? [])])].map(displayPath);
  });
}

async function commitFiles(context: Context, worker: WorktreeRecord, env: Environment): Promise<WorktreeRecord> {
  const look = await lookAt(context, worker, env);
  const git = look.git.with({ config: [flushed, withoutHooks] });
  const tree = await treeOfFiles(context, look);
  const ref = `refs/heads/${worker.ownBranch}`;
  const tip = await git.commitOf(ref);
  const isCommitted = tip && tree === (await treeOf(git, tip));
  const commit = isCommitted ? tip : await commitAsBridge(git, tree, [tip ?? look.head], `Result of ${worker.slug}`);
  if (commit !== tip) await git.run(["update-ref", "-m", "bridge: worker result", ref, commit, tip ?? ""]);
  const updated = context.inventory.update(worker.id, { result: { commit, nested: nestedWork(look) } });
  // The result is safe by now. An index that cannot follow, because git left a lock, only keeps the checkout longer.
  if (observe(worker).branch === worker.ownBranch && (commit !== tip || look.dirty.size > 0)) {
    await git.attempt(["reset", "--quiet"]);
  }
  return updated;
}

function resultOf(worker: WorktreeRecord): string {
  return worker.result?.commit ?? worker.baseCommit ?? "";
}

/** The worker's committed result against its starting files. */
export function diffOfWorker(worker: WorktreeRecord, o: DiffOptions): Promise<FileDiff[]> {
  return diffTrees(repositoryGit(worker, o.env), worker.baseCommit ?? "", resultOf(worker), o);
}

export async function adopt(context: Context, o: AdoptOptions): Promise<Adoption> {
  const { parent, slug } = context.inventory.get(o.worker);
  if (!parent) throw new BridgeError("refused", `${slug} is not a worker's worktree.`, "See `bridge workers`.");
  await commitWorkerResult(context, o.worker, o.env);
  return exclusively(context, parent, async (task) => {
    const worker = context.inventory.get(o.worker);
    const look = await lookAt(context, task, o.env);
    const { git } = look;
    const [since, result] = [task.adopted?.[worker.id] ?? worker.baseCommit ?? "", resultOf(worker)];
    const present = await treeOfFiles(context, look);
    const merge = await mergeSince(git, since, present, result);
    const [offered, changes] = await Promise.all([
      treeChanges(git, since, result),
      treeChanges(git, present, merge.tree),
    ]);
    for (const path of changes.keys()) if (isCopy(task, path)) changes.delete(path);
    const { edits, inTheWay } = await editsFor(task.path, changes);
    const submodules = [...changes].filter(([, c]) => [c.before?.mode, c.after?.mode].includes(gitlinkMode));
    const nested = [...(worker.result?.nested ?? []), ...submodules.map(([path]) => path)];
    const named = (...paths: Iterable<GitPath>[]) => [...new Set(paths.flatMap((some) => [...some]))].map(displayPath);
    const adoption = {
      applied: false,
      paths: named(changes.keys()),
      conflicts: named(merge.conflicts.keys(), inTheWay, nested),
      // A rename in the task can carry an edit to a path that the worker never touched.
      outOfScope: named(offered.keys(), changes.keys()).filter((path) => !o.allowed(path)),
    };
    if (o.dryRun) return adoption;
    requireAdoptable(adoption);
    const record = () => ({ adopted: { ...task.adopted, [worker.id]: result } });
    await dropChange(context, (await applyChange(context, look, { edits }, { announce: "adopted", record })).id);
    return { ...adoption, applied: true };
  });
}

/** Throws the refusal that adopting would give. */
export function requireAdoptable({ conflicts, outOfScope }: Adoption): void {
  if (outOfScope.length > 0) {
    const message = `The worker changed paths outside its scope: ${outOfScope.slice(0, 50).join(", ")}.`;
    throw new BridgeError("refused", message, "Ask the worker to take those changes back, or cancel it.");
  }
  if (conflicts.length > 0) {
    const message = `The worker's changes cannot be merged with the task's files: ${conflicts.slice(0, 50).join(", ")}.`;
    throw new BridgeError("conflict", message, "Make the two sides agree there and adopt again, or cancel the worker.");
  }
}
