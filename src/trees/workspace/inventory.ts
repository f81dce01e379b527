import { existsSync } from "node:fs";
import { BridgeError } from "../../contract/errors.ts";
import type { RepositoryId, WorktreeId } from "../../contract/ids.ts";
import type { Stamp, Worktree } from "../../contract/stamps.ts";
import type { CommandRun } from "../../contract/workspace.ts";
import { newId, onlyMatch, prefixRange } from "../../store/ids.ts";
import type { Store } from "../../store/store.ts";
import { branchOf, layoutOf } from "./git/layout.ts";
import type { GitPath } from "./git/paths.ts";
import type { Repository } from "./git/repository.ts";

/** The phases that end in "ing" are intents: recorded before the disk is touched, and settled by the next start. */
export type Phase = "creating" | "present" | "reclaiming" | "removing" | "reclaimed" | "reopening";

export type WorktreeRecord = Worktree & {
  repository: RepositoryId | null;
  repositoryPath: string | null;
  commonDir: string | null;
  slug: string;
  kind: "task" | "worker" | "here" | "spare";
  parent: WorktreeId | null;
  phase: Phase;
  /** The full name of the branch that the task was cut from, if it was one. */
  baseRef: string | null;
  baseCommit: string | null;
  /** The checkout that it was made from, which holds its bridge.toml and the originals of its copies. */
  source: string | null;
  /** The folder of `source` that the task was started from. */
  subfolder?: string;
  /** The files copied in from `source`, by `.worktreeinclude` or as agent settings, with their SHA-256. */
  copies: Record<GitPath, string>;
  port: number;
  usedAt: number;
  /** Whether `setup` has yet to succeed in this checkout. */
  needsSetup?: boolean;
  setupFailed?: boolean;
  /** The commit that was checked out when it was made or, later, reclaimed. */
  head?: string;
  /** The branch that Bridge made for it. `branch` is the one that was last seen checked out. */
  ownBranch?: string;
  /** A worker's newest committed result, and the nested repositories whose changes no commit can hold. */
  result?: { commit: string; nested: GitPath[] };
  /** For each worker, the result that was last adopted here. */
  adopted?: Record<WorktreeId, string>;
  /** The change of files that is under way. */
  unfinishedChange?: string;
  /** The restores that can be undone, oldest first, and the sync that can be aborted. */
  restores?: string[];
  conflictedSync?: string;
  /** The task's commit that was last landed, and what it became in the base. */
  landed?: { head: string; commit: string };
  /** What Bridge may have left on the remote's copy of the branch. */
  pushed?: string[];
  /** The time up to which every tracked file was written by git. */
  checkedOutAt?: number;
  /** Its folder under `set-aside/`, from reclaiming until the files are back. */
  setAside?: string;
  savesGitDir?: boolean;
  /** For a spare: a digest of the git settings that it was made under. */
  recipe?: string;
  lastCheck?: CommandRun & { stamp: Stamp | null; at: number };
};

type Fresh = Omit<WorktreeRecord, "id" | "state" | "port" | "usedAt">;
type Row = Pick<WorktreeRecord, "id" | "repository" | "slug" | "path" | "kind" | "phase" | "port"> & {
  used_at: number;
  details: string;
};

const firstPort = 20_000;
const portsEach = 10;
/** The last range ends below the ports that Linux hands to outgoing connections. */
const portRanges = 1200;

function toRecord({ used_at, details, ...columns }: Row): WorktreeRecord {
  const state = columns.phase === "present" || columns.phase === "creating" ? "present" : "reclaimed";
  return { ...JSON.parse(details), ...columns, usedAt: used_at, state };
}

/** Every worktree that Bridge made or works in. */
export class Inventory {
  constructor(private readonly store: Store) {}

  add(fresh: Fresh): WorktreeRecord {
    const id = newId<WorktreeId>();
    this.#write({ ...fresh, id, state: "present", port: this.#freePort(), usedAt: this.store.clock.now() });
    return this.get(id);
  }

  /** `announce` names the change for clients. */
  update(id: WorktreeId, changes: Partial<WorktreeRecord>, announce?: string): WorktreeRecord {
    return this.store.transaction(() => {
      this.#write({ ...this.get(id), ...changes });
      if (announce) this.store.outbox.announce({ type: "worktree.changed", worktree: id, change: announce });
      return this.get(id);
    });
  }

  remove(id: WorktreeId): void {
    this.store.run("DELETE FROM worktrees WHERE id = ?", id);
  }

  get(id: WorktreeId): WorktreeRecord {
    return this.#only(this.#select("id = ?", id), id);
  }

  resolve(reference: string): WorktreeRecord {
    const named = this.#select("slug = ?", reference);
    const found = named.length > 0 ? named : this.#select("id >= ? AND id < ? LIMIT 5", ...prefixRange(reference));
    return this.#only(found, reference);
  }

  at(path: string): WorktreeRecord[] {
    return this.#select("path = ?", path);
  }

  hasSlug(slug: string): boolean {
    return this.#select("slug = ?", slug).length > 0;
  }

  inPhase(...phases: Phase[]): WorktreeRecord[] {
    return phases.flatMap((phase) => this.#select("phase = ?", phase));
  }

  #only(records: WorktreeRecord[], reference: string): WorktreeRecord {
    return onlyMatch(records, { noun: "worktree", reference, listCommand: "bridge worktree list" });
  }

  #select(condition: string, ...parameters: unknown[]): WorktreeRecord[] {
    return this.store.all<Row>(`SELECT * FROM worktrees WHERE ${condition}`, ...parameters).map(toRecord);
  }

  #write({ id, repository, slug, path, kind, phase, port, usedAt, state: _, ...details }: WorktreeRecord): void {
    const row = [id, repository, slug, path, kind, phase, port, usedAt, JSON.stringify(details)];
    this.store.run("INSERT OR REPLACE INTO worktrees VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", ...row);
  }

  /** A range that no worktree ever had, or else the one whose owners have been reclaimed for longest. */
  #freePort(): number {
    const next = this.store.get<{ port: number | null }>(
      `SELECT max(port) + ${portsEach} AS port FROM worktrees`,
    )?.port;
    if (!next || next < firstPort + portRanges * portsEach) return next ?? firstPort;
    const sql = "SELECT port FROM worktrees GROUP BY port ORDER BY max(phase != 'reclaimed'), max(used_at) LIMIT 1";
    return this.store.get<{ port: number }>(sql)?.port ?? firstPort;
  }
}

export function repositoryOf({ repository, commonDir, repositoryPath, path }: WorktreeRecord): Repository {
  if (repository && commonDir && repositoryPath) return { id: repository, commonDir, path: repositoryPath };
  throw new BridgeError("not_a_repository", `${path} is not in a git repository.`, "Run `git init` there.");
}

/** Why git cannot be used in this worktree now, or null if it can. */
export function absenceOf(worktree: WorktreeRecord): string | null {
  if (!worktree.repository) return "the folder is not a git repository";
  if (worktree.state === "reclaimed") return "the checkout was reclaimed";
  return layoutOf(worktree.path)?.commonDir === worktree.commonDir ? null : "the checkout is missing";
}

export function requireCheckout(worktree: WorktreeRecord): void {
  const absence = absenceOf(worktree);
  if (!absence) return;
  const hint = worktree.repository ? `Run \`bridge worktree reopen ${worktree.slug}\`.` : "Run `git init` there first.";
  throw new BridgeError("refused", `Cannot work in ${worktree.path}: ${absence}.`, hint);
}

/** The worktree as the disk shows it now. */
export function observe({ id, path, branch, state, kind, repository, commonDir }: WorktreeRecord): Worktree {
  if (state === "reclaimed") return { id, path, branch, state: existsSync(commonDir ?? path) ? state : "missing" };
  if (!repository || kind === "spare") return { id, path, branch, state: existsSync(path) ? "present" : "missing" };
  const layout = layoutOf(path);
  if (layout?.commonDir !== commonDir) return { id, path, branch, state: "missing" };
  return { id, path, branch: branchOf(layout), state: "present" };
}
