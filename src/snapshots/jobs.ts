import { exportSnapshot } from "./export.ts";
import { listDirectory } from "./listing.ts";
import { hasRecentSnapshot } from "./retention.ts";
import { sweep } from "./sweep.ts";
import { verifyAll } from "./verify.ts";

/** All that touches the snapshot folder on a daemon's behalf: it may be large, or on a slow disk. */
export const snapshotJobs = {
  exportSnapshot,
  sweep,
  verifyAll,
  hasRecent: ({ directory, now }: { directory: string; now: number }) =>
    hasRecentSnapshot(listDirectory(directory), now),
};
