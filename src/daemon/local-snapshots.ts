import { mkdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { BridgeError } from "../contract/errors.ts";
import type { LocalSnapshots } from "../contract/snapshots.ts";
import { snapshotDirectory } from "../snapshots/names.ts";
import { restoreSnapshot, unusable } from "../snapshots/restore.ts";
import { locateSnapshot, newestGoodSnapshot, verifyAll, verifySnapshot } from "../snapshots/verify.ts";
import { systemClock as clock } from "../system/clock.ts";
import { takeLock } from "./lock.ts";

const lockWaitMs = 1000;

function lastWrite(home: string): number {
  const times = ["bridge.db", "bridge.db-wal"].flatMap((name) => {
    const stats = statSync(join(home, name), { throwIfNoEntry: false });
    return stats?.size ? stats.mtimeMs : [];
  });
  return times.length > 0 ? Math.max(...times) : clock.now();
}

/** These run in the CLI's own process, so they work when the daemon cannot start. */
export const localSnapshots: LocalSnapshots = {
  verify(home, { file, cwd }, progress) {
    const directory = snapshotDirectory(home);
    if (file === undefined) return verifyAll({ directory, now: clock.now() }, progress);
    return [verifySnapshot(locateSnapshot(file, { cwd, directory }), progress)];
  },

  planRestore(home, choice, progress) {
    const directory = snapshotDirectory(home);
    const [snapshot] =
      choice.file === undefined
        ? [newestGoodSnapshot(directory, clock.now(), progress)]
        : localSnapshots.verify(home, choice, progress);
    if (!snapshot) {
      const hint = "Copy a backup there, or name its file. `bridge snapshot list` says what is wrong with each.";
      throw new BridgeError("refused", `There is no good snapshot in ${directory}.`, hint);
    }
    if (snapshot.problem) throw unusable(snapshot.file, snapshot.problem);
    return { snapshot, goesBackMs: Math.max(0, Math.round(lastWrite(home) - Date.parse(snapshot.createdAt ?? ""))) };
  },

  restore(home, snapshot, progress) {
    mkdirSync(home, { recursive: true, mode: 0o700 });
    const lock = takeLock(home, lockWaitMs);
    if (!lock) throw new BridgeError("busy", "Another command has started the daemon again.", "Try once more.");
    try {
      return restoreSnapshot({ home, snapshot, now: clock.now() }, progress);
    } finally {
      lock.release();
    }
  },
};
