import { migrate } from "../store/migrations.ts";
import { Store } from "../store/store.ts";
import { systemClock } from "../system/clock.ts";
import { exportSnapshot } from "./export.ts";
import { listDirectory } from "./listing.ts";
import { hasRecentSnapshot } from "./retention.ts";
import { sweep } from "./sweep.ts";
import { newestGoodSnapshot, verifyAll } from "./verify.ts";

/** All that touches the snapshot folder on a daemon's behalf: it may be large, or on a slow disk. */
export const snapshotJobs = {
  exportSnapshot,
  sweep,
  verifyAll,
  newestGood: ({ directory, now }: { directory: string; now: number }) => newestGoodSnapshot(directory, now),
  migrateFile({ database, steps }: { database: string; steps: string[] }): void {
    const store = new Store(database, systemClock);
    try {
      migrate(store, steps);
    } finally {
      store.close();
    }
  },
  hasRecent: ({ directory, now }: { directory: string; now: number }) =>
    hasRecentSnapshot(listDirectory(directory), now),
};
