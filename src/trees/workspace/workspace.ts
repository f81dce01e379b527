import { mkdirSync, realpathSync } from "node:fs";
import type { Environment } from "../../contract/caller.ts";
import type { RepositoryId, WorktreeId } from "../../contract/ids.ts";
import type { RepoSettings } from "../../contract/repo-settings.ts";
import type { Divergence, Sighting, Stamp, Worktree } from "../../contract/stamps.ts";
import { type FileDiff, patchText } from "../../contract/workspace.ts";
import { KeyedMutex } from "../../system/mutex.ts";
import type { Progress } from "./checkouts/checkout.ts";
import { createTask, type NewTask, type Placement, undoCreation, useFolder } from "./checkouts/create.ts";
import type { Context, WorkspaceDeps } from "./context.ts";
import { takeBackUnfinished } from "./files/change.ts";
import { type DiffOptions, diffFromBase, diffFromStamp, diffWorktrees } from "./files/diff.ts";
import { locate } from "./git/repository.ts";
import { Inventory, observe, type WorktreeRecord } from "./inventory.ts";
import { dropIntents, unknownCheckouts } from "./restored.ts";
import { repoSettingsOf } from "./settings.ts";
import { FileStates } from "./stamps/file-states.ts";
import { PathLists } from "./stamps/path-lists.ts";
import { type LookOptions, Stamper } from "./stamps/stamper.ts";
import { type Adoption, type AdoptOptions, adopt, commitWorkerResult, createWorker, diffOfWorker } from "./workers.ts";

export type { Adoption, Placement, WorktreeRecord };

/** The workspace tree: checkouts, branches, stamps and file states. It knows nothing of sessions. */
export class Workspace {
  readonly #context: Context;

  constructor(deps: WorkspaceDeps) {
    mkdirSync(deps.home, { recursive: true, mode: 0o700 });
    // Git reports real paths, so Bridge records real paths.
    const home = realpathSync.native(deps.home);
    const fileStates = new FileStates(home, deps.clock, () => deps.settings().file_states);
    const pathLists = new PathLists(deps.store);
    const stamper = new Stamper({ fileStates, pathLists, log: deps.log });
    const inventory = new Inventory(deps.store);
    this.#context = { ...deps, home, fileStates, pathLists, stamper, inventory, locks: new KeyedMutex() };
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

  divergence(id: WorktreeId, stamp: Stamp, o: LookOptions): Promise<Divergence> {
    return this.#context.stamper.divergence(this.get(id), stamp, o);
  }

  /** How much the worktree has changed since its base, or null if that cannot be told. */
  async changeSize(id: WorktreeId, env: Environment) {
    const files = await this.diff(id, { env, patches: false, full: false }).catch(() => null);
    const total = (count: "added" | "deleted") => files?.reduce((sum, file) => sum + (file[count] ?? 0), 0) ?? 0;
    return files && { files: files.length, added: total("added"), deleted: total("deleted") };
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

  /** Call once after a snapshot was restored, before `reconcile`. */
  dropIntents(): void {
    dropIntents(this.#context);
  }

  unknownCheckouts(): string[] {
    return unknownCheckouts(this.#context);
  }

  variables(id: WorktreeId): Environment {
    return { BRIDGE_PORT: String(this.get(id).port) };
  }

  repoSettings(id: WorktreeId): RepoSettings {
    return repoSettingsOf(this.#context.settings(), this.get(id));
  }

  async reconcile(env: Environment): Promise<void> {
    for (const worktree of this.#context.inventory.inPhase("creating"))
      await undoCreation(this.#context, worktree, env);
    for (const worktree of this.#context.inventory.inPhase("present"))
      await takeBackUnfinished(this.#context, worktree, env);
  }

  close(): Promise<void> {
    return this.#context.stamper.close();
  }
}
