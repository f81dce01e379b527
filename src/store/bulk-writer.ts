import { setImmediate } from "node:timers/promises";
import { Thread } from "../system/thread.ts";
import type { checkpointJobs } from "./checkpoint.ts";
import type { Store } from "./store.ts";

/** Well under the 1,000 at which SQLite would checkpoint by itself, inside a commit, on the event loop. */
const checkpointAtPages = 600;

/** Writes long jobs (import, indexing, erasing) one small step at a time, with no waiting for the disk on the event loop. */
export class BulkWriter {
  readonly #thread = new Thread<typeof checkpointJobs>("store", { idleMs: 1000 });

  constructor(private readonly store: Store) {}

  /** Runs `work` at once, atomically. A power cut may undo it until the next ordinary transaction has committed. */
  async step<T>(work: () => T): Promise<T> {
    const { store } = this;
    let result: T;
    store.db.exec("PRAGMA synchronous = NORMAL");
    try {
      result = store.transaction(work);
    } finally {
      store.db.exec("PRAGMA synchronous = FULL");
    }
    const wal = store.get<{ log: number; checkpointed: number }>("PRAGMA wal_checkpoint(NOOP)");
    const isDue = wal && wal.log >= checkpointAtPages && wal.checkpointed < wal.log;
    await (isDue ? this.#thread.call("checkpoint", store.db.name) : setImmediate());
    return result;
  }
}
