import { unlinkSync } from "node:fs";
import { join } from "node:path";
import type { Log } from "../system/log.ts";
import { listDirectory } from "./listing.ts";
import { planRetention } from "./retention.ts";

export type SweepCounters = {
  kept: number;
  keptBytes: number;
  deleted: number;
  debrisDeleted: number;
  undeletable: number;
  maxBytes: number;
  overBudget: boolean;
};

/** One retention pass. A file that cannot be deleted is counted and skipped. */
export function sweep({
  directory,
  now,
  maxBytes,
}: {
  directory: string;
  now: number;
  maxBytes: number;
}): SweepCounters {
  const { keep, remove, debris } = planRetention(listDirectory(directory), now, maxBytes);
  let undeletable = 0;
  const tryDelete = (name: string) => {
    try {
      unlinkSync(join(directory, name));
      return true;
    } catch {
      undeletable++;
      return false;
    }
  };
  // A database goes only after its manifest, so no manifest is ever left to promise a file that is gone.
  const stuck = remove.filter((pair) => !(tryDelete(pair.manifest) && tryDelete(pair.database)));
  const debrisDeleted = debris.filter(tryDelete).length;
  const keptBytes = [...keep, ...stuck].reduce((sum, pair) => sum + pair.bytes, 0);
  const deleted = remove.length - stuck.length;
  return {
    kept: keep.length,
    keptBytes,
    deleted,
    debrisDeleted,
    undeletable,
    maxBytes,
    overBudget: keptBytes > maxBytes,
  };
}

/** One line for a pass that deleted, skipped or ended over budget; none for any other. */
export function logSweep(log: Log, counters: SweepCounters): void {
  const hasTrouble = counters.overBudget || counters.undeletable > 0;
  if (!hasTrouble && counters.deleted + counters.debrisDeleted === 0) return;
  const summary = Object.entries(counters).map(([name, value]) => `${name}=${value}`);
  log[hasTrouble ? "warn" : "info"](counters, `bridge: history snapshot retention ${summary.join(" ")}`);
}
