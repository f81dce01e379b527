import type { Environment } from "../../../contract/caller.ts";
import { messageOf } from "../../../contract/errors.ts";
import type { WorktreeId } from "../../../contract/ids.ts";
import type { Divergence, Sighting, Stamp } from "../../../contract/stamps.ts";
import type { Log } from "../../../system/log.ts";
import { KeyedMutex } from "../../../system/mutex.ts";
import { Git, thorough } from "../git/git.ts";
import { layoutOf } from "../git/layout.ts";
import { absenceOf, type WorktreeRecord } from "../inventory.ts";
import type { FileEvents } from "../watching/events.ts";
import { comparePaths, toPathChanges } from "./compare.ts";
import { DirtyState, type FileState } from "./dirty-state.ts";
import type { FileStates } from "./file-states.ts";
import type { PathLists } from "./path-lists.ts";
import { type Scan, Scanner, stampOf } from "./scanner.ts";

/** `full` distrusts the watcher, which misses memory-mapped writes and those through outside hard links. */
export type LookOptions = { env: Environment; full?: boolean };

const deadlineMs = 5000;
const idleMs = 5 * 60_000;
const stillReading = "the files are taking over 5 s to read";

type Active = {
  scanner: Scanner;
  copies: WorktreeRecord["copies"];
  abort: AbortController;
  idle: NodeJS.Timeout;
  pending: number;
  overdue: number;
};

function unseen(error: unknown): Sighting {
  return { stamp: null, reason: messageOf(error) };
}

/** Takes stamps, one at a time for each worktree, and remembers what it learned while a worktree is in use. */
export class Stamper {
  readonly #active = new Map<WorktreeId, Active>();
  readonly #largeFiles = new Map<string, FileState>();
  readonly #mutex = new KeyedMutex<WorktreeId>();

  constructor(private readonly deps: { fileStates: FileStates; events: FileEvents; pathLists: PathLists; log: Log }) {}

  /** Scans, however long it takes. */
  async scan(worktree: WorktreeRecord, { env, full = false }: LookOptions): Promise<Scan> {
    const layout = worktree.state === "present" ? layoutOf(worktree.path) : null;
    if (!layout || layout.commonDir !== worktree.commonDir) throw new Error(`${absenceOf(worktree)}`);
    const active = this.#activate(worktree);
    active.pending++;
    try {
      return await this.#mutex.run(worktree.id, () => active.scanner.scan(env, full, layout));
    } finally {
      active.pending--;
      active.idle.refresh();
      if (this.deps.fileStates.needsSweep) {
        this.deps.fileStates.sweep().catch((err) => this.deps.log.warn({ err }, "bridge: file states not swept"));
      }
    }
  }

  /** Commits `write` in one transaction with the last of the stamp's list of paths, which saves a trip to the disk. */
  async withSighting<T>(worktree: WorktreeRecord, options: LookOptions, write: (sighting: Sighting) => T): Promise<T> {
    let scan: Scan;
    try {
      scan = await this.scanInTime(worktree, options);
      await this.deps.pathLists.saveMost(scan.dirty);
    } catch (error) {
      return this.deps.pathLists.saveRest(DirtyState.clean, () => write(unseen(error)));
    }
    return this.deps.pathLists.saveRest(scan.dirty, () => write({ stamp: stampOf(scan) }));
  }

  sight(worktree: WorktreeRecord, options: LookOptions): Promise<Sighting> {
    return this.withSighting(worktree, options, (sighting) => sighting).catch(unseen);
  }

  async divergence(worktree: WorktreeRecord, stamp: Stamp, options: LookOptions): Promise<Divergence> {
    let now: Scan;
    try {
      now = await this.scanInTime(worktree, options);
    } catch (error) {
      return { state: "unknown", reason: messageOf(error) };
    }
    const headMoved = now.head !== stamp.head;
    if (!headMoved && now.dirty.digest === stamp.dirty) return { state: "aligned", headMoved, paths: [] };
    try {
      const dirty = await this.deps.pathLists.load(stamp.dirty, now.dirty);
      if (!dirty) throw new Error("that stamp's list of paths is not kept");
      const git = Git.at(worktree.path, options.env).with({ config: thorough });
      const paths = toPathChanges(await comparePaths(git, { head: stamp.head, dirty }, now), headMoved);
      return { state: "diverged", headMoved, paths };
    } catch (error) {
      return { state: "diverged", headMoved, reason: `the paths cannot be named: ${messageOf(error)}` };
    }
  }

  /** Drops what is held in memory for a worktree, and stops any scan of it. */
  async release(id: WorktreeId): Promise<void> {
    const active = this.#active.get(id);
    this.#active.delete(id);
    clearTimeout(active?.idle);
    active?.abort.abort();
    await active?.scanner.close();
  }

  async releaseIfIdle(id: WorktreeId): Promise<void> {
    if (this.#active.get(id)?.pending === 0) await this.release(id);
  }

  async close(): Promise<void> {
    const ids = [...this.#active.keys()];
    await Promise.all(ids.map((id) => this.release(id)));
    await Promise.all(ids.map((id) => this.#mutex.run(id, () => {})));
    this.deps.events.close();
  }

  /** A scan that misses the deadline runs on, so its hashing is done once, and nobody waits for it again. */
  scanInTime(worktree: WorktreeRecord, options: LookOptions): Promise<Scan> {
    if (this.#active.get(worktree.id)?.overdue) return Promise.reject(new Error(stillReading));
    return new Promise((resolve, reject) => {
      let late: Active | undefined;
      const timer = setTimeout(() => {
        late = this.#active.get(worktree.id);
        if (late) late.overdue++;
        reject(new Error(stillReading));
      }, deadlineMs);
      this.scan(worktree, options)
        .then(resolve, reject)
        .finally(() => {
          clearTimeout(timer);
          if (late) late.overdue--;
        });
    });
  }

  #activate({ id, path, copies }: WorktreeRecord): Active {
    const known = this.#active.get(id);
    if (known) return Object.assign(known, { copies });
    const abort = new AbortController();
    const isSecret = (file: string) => Object.hasOwn(active.copies, file);
    const scanner = new Scanner(path, { ...this.deps, largeFiles: this.#largeFiles, isSecret, signal: abort.signal });
    const idle = setTimeout(() => this.releaseIfIdle(id), idleMs).unref();
    const active: Active = { scanner, copies, abort, idle, pending: 0, overdue: 0 };
    this.#active.set(id, active);
    return active;
  }
}
