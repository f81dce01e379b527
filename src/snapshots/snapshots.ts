import { join } from "node:path";
import { BridgeError, isCorruption, messageOf, toBridgeError } from "../contract/errors.ts";
import type { Settings } from "../contract/settings.ts";
import type { Snapshot } from "../contract/snapshots.ts";
import type { Clock } from "../system/clock.ts";
import type { Log } from "../system/log.ts";
import { KeyedMutex } from "../system/mutex.ts";
import { Thread } from "../system/thread.ts";
import type { Progress } from "../system/thread-jobs.ts";
import { flushingPending } from "./flush.ts";
import type { snapshotJobs } from "./jobs.ts";
import { snapshotDirectory } from "./names.ts";
import { exportIntervalMs } from "./retention.ts";
import { logSweep } from "./sweep.ts";

const startupDelayMs = 3000;

function maintenanceThread() {
  return new Thread<typeof snapshotJobs>("snapshots", { idleMs: 200 });
}

export function findNewestGood(home: string, now: number): Promise<Snapshot | undefined> {
  return maintenanceThread().call("newestGood", { directory: snapshotDirectory(home), now });
}

/** The daemon's snapshots: when they are taken, one at a time, on the maintenance thread. */
export class Snapshots {
  readonly #thread = maintenanceThread();
  readonly #turns = new KeyedMutex<"export">();
  readonly #directory: string;
  readonly #database: string;
  #timers: NodeJS.Timeout[] = [];
  #closed = false;
  /** Why the latest export failed, if it did. */
  failure: BridgeError | null = null;

  constructor(private readonly options: { home: string; clock: Clock; log: Log; settings: () => Settings }) {
    this.#directory = snapshotDirectory(options.home);
    this.#database = join(options.home, "bridge.db");
  }

  /** Call once the daemon is reachable. */
  startSchedule(): void {
    const scheduled = (job: () => Promise<unknown>) => () =>
      job().catch((error) => {
        if (!this.#closed) this.options.log.error({ problem: messageOf(error) }, "bridge: history snapshot failed");
      });
    const onStartup = scheduled(() => this.#createUnlessRecent());
    const onInterval = scheduled(() => this.create());
    this.#timers = [setTimeout(onStartup, startupDelayMs).unref(), setInterval(onInterval, exportIntervalMs).unref()];
  }

  create(progress?: Progress): Promise<Snapshot> {
    return this.betweenExports(async () => {
      try {
        const exporting = this.#thread.call("exportSnapshot", { database: this.#database, ...this.#here() }, progress);
        const snapshot = await flushingPending(this.#directory, exporting);
        this.failure = null;
        return snapshot;
      } catch (error) {
        this.failure = this.#explain(error);
        throw this.failure;
      } finally {
        // Also after a failure: on a full disk, clearing debris is what lets the next export through.
        await this.#sweep();
      }
    });
  }

  verify(progress?: Progress): Promise<Snapshot[]> {
    return this.#thread.call("verifyAll", this.#here(), progress);
  }

  /** Call before the daemon opens the database. Without a snapshot to go back to, nothing is migrated. */
  async migrateBehindSnapshot(steps: string[]): Promise<Snapshot> {
    const snapshot = await this.create();
    await this.#thread.call("migrateFile", { database: this.#database, steps });
    return snapshot;
  }

  /** Runs `work` while no export is reading the database. */
  betweenExports<T>(work: () => Promise<T>): Promise<T> {
    return this.#turns.run("export", work);
  }

  /** Waits for an export that is under way, since SQLite cannot be interrupted in the middle of one. */
  async close(): Promise<void> {
    this.#closed = true;
    for (const timer of this.#timers) clearTimeout(timer);
    await this.betweenExports(() => this.#thread.end());
  }

  async #createUnlessRecent(): Promise<void> {
    const isRecent = await this.betweenExports(() => this.#thread.call("hasRecent", this.#here()));
    if (this.#closed) return;
    await (isRecent ? this.betweenExports(() => this.#sweep()) : this.create());
  }

  async #sweep(): Promise<void> {
    const { log, settings } = this.options;
    try {
      logSweep(log, await this.#thread.call("sweep", { ...this.#here(), maxBytes: settings().snapshots.max_bytes }));
    } catch (error) {
      log.error({ problem: messageOf(error) }, "bridge: history snapshot retention failed");
    }
  }

  #here(): { directory: string; now: number } {
    return { directory: this.#directory, now: this.options.clock.now() };
  }

  #explain(error: unknown): BridgeError {
    if (isCorruption(error)) return toBridgeError(error);
    return new BridgeError(
      "storage",
      `Could not write a snapshot to ${this.#directory}: ${messageOf(error)}.`,
      "Check that the folder is writable and its disk has room for a copy of bridge.db. Your history is unharmed.",
    );
  }
}
