import { join } from "node:path";
import type { WorktreeId } from "../../../contract/ids.ts";
import type { Discarded, Reclamation } from "../../../contract/workspace.ts";
import { dropSpare } from "../checkouts/spare.ts";
import { commandOf, type RunOptions, runCommand } from "../commands.ts";
import { type Context, exclusively } from "../context.ts";
import { withScratch } from "../files/disk.ts";
import { fileEntries, isCopy, type Look, lookAt, stagedEntries, workOf } from "../files/look.ts";
import { isMerged } from "../finishing/base.ts";
import { flushed, Git } from "../git/git.ts";
import { requireLayout } from "../git/layout.ts";
import { displayPath } from "../git/paths.ts";
import { commitAsBridge, type Entries, writeTree } from "../git/trees.ts";
import type { WorktreeRecord } from "../inventory.ts";
import { gatherFacts, inspect, unanswered, whyNotRemovable } from "./inspect.ts";
import { allProcesses, type Occupant, occupantsOf } from "./occupants.ts";
import { markTime, removeCheckout } from "./remove.ts";
import { asideParts } from "./set-aside.ts";
import { reasonsNotToRemove, reasonsOfOccupants } from "./verdict.ts";

/** What only the controller knows about the sessions that use a worktree. */
export type Tenants = {
  /** Why they need the checkout now. */
  reasons(id: WorktreeId): string[];
  /** The processes of their providers, which `vacate` ends. */
  processes(id: WorktreeId): Promise<number[]>;
  vacate(id: WorktreeId): Promise<void>;
};

export type ReclaimOptions = RunOptions & {
  tenants: Tenants;
  dryRun?: boolean;
  /** A run by the schedule, which no person watches. */
  unasked?: boolean;
  /** Lets the dry runs of one listing share one reading of the processes. */
  processes?: Promise<Occupant[]>;
};

const kept = (reasons: string[]): Reclamation => ({ reclaimed: false, reasons, setAside: [], notices: [] });

async function whoNeedsIt({ id, path }: WorktreeRecord, o: ReclaimOptions): Promise<string[]> {
  const strangers = await Promise.all([o.processes ?? allProcesses(o.env), o.tenants.processes(id)]).then(
    ([all, theirs]) => reasonsOfOccupants(occupantsOf(path, all).filter(({ pid }) => !theirs.includes(pid))),
    (error) => [unanswered(error)],
  );
  return [...o.tenants.reasons(id), ...strangers];
}

/** Removes a checkout if, and only if, reopening it would give everything back. */
export function reclaim(context: Context, id: WorktreeId, o: ReclaimOptions): Promise<Reclamation> {
  const attempt = async (worktree: WorktreeRecord, scratch: string): Promise<Reclamation> => {
    if (worktree.state === "reclaimed") return { ...kept([]), reclaimed: true };
    if (worktree.kind === "spare") {
      if (context.inventory.get(id).phase !== "present") return kept(["it is being made or taken"]);
      if (!o.dryRun) await dropSpare(context, worktree);
      return { ...kept([]), reclaimed: true };
    }
    const obstacle = whyNotRemovable(worktree);
    if (obstacle) return kept([obstacle]);
    let marker = await markTime(scratch);
    let { reasons, facts } = await inspect(context, worktree, o.env);
    reasons.push(...(await whoNeedsIt(worktree, o)));
    if (facts && o.unasked && (await teardownNeedsAPerson(context, worktree, o))) {
      reasons.push("its teardown would run files that an agent changed; reclaim it yourself");
    }
    if (!facts || reasons.length > 0) return kept(reasons);
    if (o.dryRun) return { ...kept([]), reclaimed: true, setAside: facts.aside.map(displayPath) };

    await o.tenants.vacate(id);
    const { ran, failure, notices } = await tearDown(context, worktree, o);
    if (failure) return kept([failure]);
    if (ran) {
      marker = await markTime(scratch);
      ({ reasons, facts } = await inspect(context, worktree, o.env));
      if (!facts || reasons.length > 0) return kept(reasons);
    }
    const { gitDir } = requireLayout(worktree.path);
    const removal = await removeCheckout(context, worktree, {
      ...o,
      gitDir,
      marker,
      aside: facts.aside,
      announce: "reclaimed",
    });
    if (removal.reasons.length > 0) return kept(removal.reasons);
    return {
      reclaimed: true,
      reasons: [],
      setAside: facts.aside.map(displayPath),
      notices: notices.concat(anchored(removal)),
    };
  };
  const run = (worktree: WorktreeRecord) => withScratch(context.home, (scratch) => attempt(worktree, scratch));
  if (!o.dryRun) return exclusively(context, id, run);
  return run(context.inventory.get(id));
}

function anchored({ anchors }: { anchors: string[] }): string[] {
  return anchors.map((ref) => `A commit that is on no branch is kept at ${ref}.`);
}

async function teardownNeedsAPerson(context: Context, worktree: WorktreeRecord, o: RunOptions): Promise<boolean> {
  if (!commandOf(context, worktree, "teardown")?.trusted) return false;
  const git = Git.at(worktree.path, o.env);
  const head = await git.commitOf("HEAD");
  return !head || !((head === worktree.baseCommit && !worktree.parent) || (await isMerged(git, worktree, head)));
}

type Teardown = { ran: boolean; failure?: string | false; notices: string[] };

async function tearDown(context: Context, worktree: WorktreeRecord, o: RunOptions): Promise<Teardown> {
  const teardown = commandOf(context, worktree, "teardown");
  if (!teardown?.trusted) {
    return { ran: false, notices: teardown ? ["The teardown in bridge.toml is not trusted, so it did not run."] : [] };
  }
  context.inventory.update(worktree.id, { needsSetup: true });
  o.onProgress?.(`Running teardown: ${teardown.command}\n`);
  const { exitCode, output } = await runCommand(worktree, teardown.command, o);
  const failure = exitCode !== 0 && `its teardown failed with exit code ${exitCode}: ${output.trim().slice(-500)}`;
  return { ran: true, failure, notices: [] };
}

/** Removes a checkout whatever it holds, after saving all of it: to a ref, or else under `set-aside/`. */
export function discard(context: Context, id: WorktreeId, o: ReclaimOptions): Promise<Discarded> {
  const refusal = (reasons: string[]): Discarded => ({ ...kept(reasons), paths: [], recover: [] });
  const attempt = async (worktree: WorktreeRecord, scratch: string): Promise<Discarded> => {
    if (worktree.state === "reclaimed") return { ...refusal([]), reclaimed: true };
    const obstacle = whyNotRemovable(worktree);
    if (obstacle) return refusal([obstacle]);
    const first = await lookAt(context, worktree, o.env);
    const reasons = [
      ...reasonsNotToRemove(await gatherFacts(context, first, scratch)),
      ...(await whoNeedsIt(worktree, o)),
    ];
    if (reasons.length > 0) return refusal(reasons);
    const pathsOf = (look: Look) => workOf(look).map(({ path }) => displayPath(path));
    if (o.dryRun) return { ...refusal([]), reclaimed: true, paths: pathsOf(first) };

    await o.tenants.vacate(id);
    const { failure, notices } = await tearDown(context, worktree, o);
    if (failure) notices.push(`Discarded although ${failure}`);
    const marker = await markTime(scratch);
    const look = await lookAt(context, worktree, o.env);
    const { rescueRef, saved } = await rescue(context, look, scratch);
    const facts = await gatherFacts(context, look, scratch, saved);
    const { gitDir } = requireLayout(worktree.path);
    const savesGitDir =
      !!facts.operation || facts.unknown.length + facts.submodules.length + facts.repositories.length > 0;
    const { aside } = facts;
    const removal = await removeCheckout(context, worktree, {
      ...o,
      gitDir,
      marker,
      aside,
      savesGitDir,
      announce: "discarded",
    });
    if (removal.reasons.length > 0) return refusal(removal.reasons);
    const { all } = asideParts(context.home, `${context.inventory.get(id).setAside}`);
    if (savesGitDir) notices.push(`Git's own files for this checkout are in ${join(all, "git-directory")}.`);
    const name = id.slice(0, 8);
    return {
      ...{ reclaimed: true, reasons: [], rescueRef, paths: pathsOf(look), setAside: aside.map(displayPath) },
      notices: notices.concat(anchored(removal)),
      recover: [
        `bridge worktree reopen ${name}`,
        `git -C "$(bridge worktree path ${name})" restore --source=${rescueRef} -- .`,
      ],
    };
  };
  return exclusively(context, id, (worktree) => withScratch(context.home, (scratch) => attempt(worktree, scratch)));
}

/** Commits the files, with HEAD, the index and any commit being merged as parents, and flushes it all to disk. */
async function rescue(context: Context, look: Look, scratch: string) {
  const { worktree, head } = look;
  const git = look.git.with({ config: [flushed] });
  const work = workOf(look);
  const saved: Entries = await fileEntries(git, scratch, work);
  const staged = await commitAsBridge(
    git,
    await writeTree(git, scratch, head, stagedEntries(work)),
    [head],
    "The index",
  );
  const parents = [head, staged, await git.commitOf("MERGE_HEAD")];
  const commit = await commitAsBridge(
    git,
    await writeTree(git, scratch, head, saved),
    parents,
    `Rescued from ${worktree.slug}`,
  );
  const rescueRef = `refs/bridge/rescue/${worktree.slug}/${new Date(context.clock.now()).toISOString().replace(/[-:.]/g, "")}`;
  await git.run(["update-ref", rescueRef, commit, ""]);
  // A copy that an agent staged is in no commit, so it goes with the untracked files.
  for (const { path } of look.dirty.paths()) if (isCopy(worktree, path)) saved.set(path, null);
  return { rescueRef, saved };
}
