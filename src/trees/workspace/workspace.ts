import { mkdirSync, realpathSync } from "node:fs";
import type { Environment } from "../../contract/caller.ts";
import type { RepositoryId, WorktreeId } from "../../contract/ids.ts";
import { patchText } from "../../contract/patch.ts";
import type { RepoSettings } from "../../contract/repo-settings.ts";
import type { Divergence, Sighting, Stamp, Worktree } from "../../contract/stamps.ts";
import type {
  CheckResult,
  CommandName,
  CommandRun,
  Committed,
  Discarded,
  FileDiff,
  Landing,
  ListedWorktree,
  Reclamation,
  RepoCommand,
  RestorePlan,
  Sweep,
  Synced,
} from "../../contract/workspace.ts";
import { KeyedMutex } from "../../system/mutex.ts";
import { Background } from "./background.ts";
import type { Progress } from "./checkouts/checkout.ts";
import { createTask, type NewTask, type Placement, useFolder } from "./checkouts/create.ts";
import {
  commandOf,
  commandsOf,
  lastCheckOf,
  type RunOptions,
  runCheck,
  runSetup,
  trust,
  variablesOf,
} from "./commands.ts";
import type { Context, WorkspaceDeps } from "./context.ts";
import { changeSize, type DiffOptions, diffFromBase, diffFromStamp, diffWorktrees } from "./files/diff.ts";
import { findFiles } from "./files/find.ts";
import { type RestoreOptions, restore, split, undoRestore } from "./files/restore.ts";
import { commit } from "./finishing/commit.ts";
import { type LandOptions, land } from "./finishing/land.ts";
import { abortSync, type SyncOptions, sync } from "./finishing/sync.ts";
import { locate, requireLocation } from "./git/repository.ts";
import { Inventory, observe, requireCheckout, type WorktreeRecord } from "./inventory.ts";
import { discard, type ReclaimOptions, reclaim, type Tenants } from "./reclaiming/reclaim.ts";
import { type Reopening, reopen } from "./reclaiming/reopen.ts";
import { type ListOptions, listWorktrees, sweep } from "./reclaiming/sweep.ts";
import { reconcile } from "./reconcile.ts";
import { dropIntents, unknownCheckouts } from "./restored.ts";
import { repoSettingsOf, settingsFileOf } from "./settings.ts";
import { FileStates } from "./stamps/file-states.ts";
import { PathLists } from "./stamps/path-lists.ts";
import { type LookOptions, Stamper } from "./stamps/stamper.ts";
import { FileEvents } from "./watching/events.ts";
import { type Adoption, type AdoptOptions, adopt, commitWorkerResult, createWorker, diffOfWorker } from "./workers.ts";

export type { Adoption, Placement, Tenants, WorktreeRecord };

/** The workspace tree: checkouts, branches, stamps and file states. It knows nothing of sessions. */
export class Workspace {
  readonly #context: Context;
  readonly #events: FileEvents;

  constructor(deps: WorkspaceDeps) {
    mkdirSync(deps.home, { recursive: true, mode: 0o700 });
    // Git reports real paths, so Bridge records real paths.
    const home = realpathSync.native(deps.home);
    const fileStates = new FileStates(home, deps.clock, () => deps.settings().file_states);
    const pathLists = new PathLists(deps.store);
    this.#events = new FileEvents(home);
    const stamper = new Stamper({ events: this.#events, fileStates, pathLists, log: deps.log });
    const inventory = new Inventory(deps.store);
    this.#context = {
      ...deps,
      home,
      fileStates,
      pathLists,
      stamper,
      inventory,
      locks: new KeyedMutex(),
      background: new Background(deps.log),
    };
  }

  async repositoryAt(dir: string, env: Environment): Promise<RepositoryId | null> {
    return (await locate(dir, env).catch(() => null))?.repository.id ?? null;
  }

  createTask(o: NewTask): Promise<Placement> {
    return createTask(this.#context, o);
  }

  useFolder(o: { dir: string; env: Environment }): Promise<Placement> {
    return useFolder(this.#context, o);
  }

  get(id: WorktreeId): WorktreeRecord {
    return this.#context.inventory.get(id);
  }

  /** By id, id prefix or slug. */
  resolve(reference: string): WorktreeRecord {
    return this.#context.inventory.resolve(reference);
  }

  async describe(id: WorktreeId): Promise<Worktree> {
    return observe(this.get(id));
  }

  /** Takes a stamp and records what is behind it. It answers within 5 s, with a reason if it has no stamp. */
  sight(id: WorktreeId, o: LookOptions): Promise<Sighting> {
    return this.#context.stamper.sight(this.get(id), o);
  }

  /** Like `sight`, and commits `write` in the transaction that records what is behind the stamp. */
  withSighting<T>(id: WorktreeId, o: LookOptions, write: (sighting: Sighting) => T): Promise<T> {
    return this.#context.stamper.withSighting(this.get(id), o, write);
  }

  divergence(id: WorktreeId, stamp: Stamp, o: LookOptions): Promise<Divergence> {
    return this.#context.stamper.divergence(this.get(id), stamp, o);
  }

  /** How much the worktree has changed since its base, or null if that cannot be told. */
  changeSize(id: WorktreeId, env: Environment) {
    return changeSize(this.#context, this.get(id), env).catch(() => null);
  }

  /** Against the base; or against the files at `stamp`, or those of the worktree `against`. */
  async diff(id: WorktreeId, o: DiffOptions & { stamp?: Stamp; against?: WorktreeId }): Promise<FileDiff[]> {
    if (o.against) return diffWorktrees(this.#context, this.get(id), this.get(o.against), o);
    if (o.stamp) return diffFromStamp(this.#context, this.get(id), o.stamp, o);
    return diffFromBase(this.#context, this.get(id), o);
  }

  /** A worktree of its own, cut from the files of `task` as they are now. */
  createWorker(o: Progress & { task: WorktreeId; title: string }): Promise<Placement> {
    return createWorker(this.#context, o);
  }

  /** Safe to repeat. Returns every path that the worker has changed since it started. */
  commitWorkerResult(id: WorktreeId, env: Environment): Promise<string[]> {
    return commitWorkerResult(this.#context, id, env);
  }

  /** The committed result as a patch. It needs no checkout. */
  async workerDiff(id: WorktreeId, env: Environment): Promise<string> {
    return patchText(await diffOfWorker(this.get(id), { env }));
  }

  /** Throws on a conflict or a path out of scope; a dry run returns them instead. */
  adopt(o: AdoptOptions): Promise<Adoption> {
    return adopt(this.#context, o);
  }

  restore(id: WorktreeId, stamp: Stamp, o: RestoreOptions): Promise<RestorePlan> {
    return restore(this.#context, id, stamp, o);
  }

  undoRestore(id: WorktreeId, o: RestoreOptions): Promise<RestorePlan> {
    return undoRestore(this.#context, id, o);
  }

  /** A new task with the files that `stamp` saw in the worktree `id`. */
  split(id: WorktreeId, stamp: Stamp, o: Progress & { title: string }): Promise<Placement> {
    return split(this.#context, this.get(id), stamp, o);
  }

  async findFiles(id: WorktreeId, o: { query: string; limit: number; env: Environment }): Promise<string[]> {
    const worktree = this.get(id);
    requireCheckout(worktree);
    return findFiles(worktree.path, o);
  }

  /** The same in one of the user's own folders, for a task that has no worktree yet. */
  readonly findFilesIn = findFiles;

  commit(id: WorktreeId, o: { message: string; env: Environment; signal?: AbortSignal }): Promise<Committed> {
    return commit(this.#context, id, o);
  }

  sync(id: WorktreeId, o: SyncOptions & { abort?: boolean }): Promise<Synced> {
    return o.abort ? abortSync(this.#context, id, o.env) : sync(this.#context, id, o);
  }

  land(id: WorktreeId, o: LandOptions): Promise<Landing> {
    return land(this.#context, id, o);
  }

  reclaim(id: WorktreeId, o: ReclaimOptions): Promise<Reclamation> {
    return reclaim(this.#context, id, o);
  }

  discard(id: WorktreeId, o: ReclaimOptions): Promise<Discarded> {
    return discard(this.#context, id, o);
  }

  /** Does nothing to a checkout that is there, but waits for whatever is being done to it. */
  reopen(id: WorktreeId, o: Progress): Promise<Reopening> {
    return reopen(this.#context, id, o);
  }

  sweep(o: ReclaimOptions): Promise<Sweep> {
    return this.#context.locks.run("sweep", () => sweep(this.#context, o));
  }

  list(o: ListOptions): Promise<ListedWorktree[]> {
    return listWorktrees(this.#context, o);
  }

  /** Notes that the worktree is in use, which retention goes by. */
  touch(id: WorktreeId): void {
    const { inventory, clock } = this.#context;
    const worktree = this.get(id);
    inventory.update(id, { usedAt: clock.now(), branch: observe(worktree).branch });
  }

  /** The repository's `setup`, `check` or `teardown`, if it has one. */
  command(id: WorktreeId, name: CommandName): RepoCommand | undefined {
    return commandOf(this.#context, this.get(id), name);
  }

  /** The commands of the repository at `dir`, after trusting exactly the texts in `accept`. */
  async trust(dir: string, env: Environment, accept: Pick<RepoCommand, "name" | "command">[] = []) {
    const { repository, checkout } = await requireLocation(dir, env, "Run this inside one.");
    const owner = checkout && this.#context.inventory.at(checkout).find(({ kind }) => kind !== "here");
    const place = owner || { repository: repository.id, repositoryPath: repository.path, source: checkout };
    trust(this.#context, place, accept);
    return { file: settingsFileOf(place), commands: commandsOf(this.#context, place) };
  }

  /** Whether this is a worker that has yet to work, and that started from files which no agent had changed. */
  isAsItsBase(id: WorktreeId): boolean {
    const { parent, baseCommit, result } = this.get(id);
    const task = parent && this.get(parent);
    return !!task && !task.parent && !result && baseCommit === task.baseCommit;
  }

  /** Null if `setup` is not due, or not trusted. */
  runSetup(id: WorktreeId, o: RunOptions): Promise<CommandRun | null> {
    return runSetup(this.#context, id, o);
  }

  runCheck(id: WorktreeId, o: RunOptions): Promise<CheckResult> {
    return runCheck(this.#context, this.get(id), o);
  }

  lastCheck(id: WorktreeId, env: Environment): Promise<CheckResult | null> {
    return lastCheckOf(this.#context, this.get(id), env);
  }

  /** Call once after a snapshot was restored, before `reconcile`. */
  dropIntents(): void {
    dropIntents(this.#context);
  }

  unknownCheckouts(): string[] {
    return unknownCheckouts(this.#context);
  }

  variables(id: WorktreeId): Environment {
    return variablesOf(this.get(id));
  }

  repoSettings(id: WorktreeId): RepoSettings {
    return repoSettingsOf(this.#context.settings(), this.get(id));
  }

  /** Settles whatever the last daemon left half done. */
  reconcile(env: Environment): Promise<void> {
    return reconcile(this.#context, env);
  }

  /** Whether the system has refused a watch, so that some worktree is stamped by full scans. */
  get ranOutOfWatches(): boolean {
    return this.#events.ranOut;
  }

  async close(): Promise<void> {
    await Promise.all([this.#context.background.close(), this.#context.stamper.close()]);
  }
}
