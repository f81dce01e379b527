import { mkdirSync, realpathSync } from "node:fs";
import type { Environment } from "../../contract/caller.ts";
import type { RepositoryId, WorktreeId } from "../../contract/ids.ts";
import type { RepoSettings } from "../../contract/repo-settings.ts";
import type { Divergence, Sighting, Stamp, Worktree } from "../../contract/stamps.ts";
import { KeyedMutex } from "../../system/mutex.ts";
import type { Progress } from "./checkouts/checkout.ts";
import { createTask, type Placement, undoCreation, useFolder } from "./checkouts/create.ts";
import type { Context, WorkspaceDeps } from "./context.ts";
import { Git } from "./git/git.ts";
import { locate } from "./git/repository.ts";
import { absenceOf, Inventory, observe, type WorktreeRecord } from "./inventory.ts";
import { repoSettingsOf } from "./settings.ts";
import { FileStates } from "./stamps/file-states.ts";
import { PathLists } from "./stamps/path-lists.ts";
import { type LookOptions, Stamper } from "./stamps/stamper.ts";

export type { Placement, WorktreeRecord };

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

  createTask(o: Progress & { dir: string; title: string; base?: string }): Promise<Placement> {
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

  async changeSize(id: WorktreeId, env: Environment) {
    const worktree = this.get(id);
    if (absenceOf(worktree) || !worktree.baseCommit) return null;
    const rows = await Git.at(worktree.path, env).lines(["diff-index", "--numstat", worktree.baseCommit]);
    const total = (column: number) => rows.reduce((sum, row) => sum + (Number(row.split("\t")[column]) || 0), 0);
    return { files: rows.length, added: total(0), deleted: total(1) };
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
  }

  close(): Promise<void> {
    return this.#context.stamper.close();
  }
}
