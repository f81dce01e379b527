import { statSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { BridgeError, isCorruption } from "../contract/errors.ts";
import type { Foundations } from "../controller/core.ts";
import { snapshotDirectory } from "../snapshots/names.ts";
import { findNewestGood, Snapshots } from "../snapshots/snapshots.ts";
import { snapshotPaths } from "../snapshots/verify.ts";
import { formatOf, migrate, migrations } from "../store/migrations.ts";
import { Store } from "../store/store.ts";

type Place = Pick<Foundations, "home" | "clock">;

/** Reads only the head of the file, and writes nothing. 0 if there is no history in it. */
function readFormat(file: string): number {
  if (!statSync(file, { throwIfNoEntry: false })?.size) return 0;
  const db = new Database(file, { readonly: true });
  try {
    db.prepare("SELECT count(*) FROM sqlite_schema").get();
    return formatOf(db);
  } finally {
    db.close();
  }
}

/** The error for a history that is of no use as it is, with the way back. */
export async function unreadableHistory(place: Place, fault: "corrupt" | "missing or empty"): Promise<BridgeError> {
  const file = join(place.home, "bridge.db");
  const snapshot = await findNewestGood(place.home, place.clock.now());
  const cause = `${file} is ${fault}.`;
  if (snapshot) {
    const message = `${cause} The newest good snapshot is ${snapshot.file}.`;
    return new BridgeError("history_unreadable", message, "Run `bridge snapshot restore`.");
  }
  const inTheWay = fault === "corrupt" ? "bridge.db* and history-snapshots/" : "history-snapshots/";
  return new BridgeError(
    "history_unreadable",
    `${cause} There is no good snapshot in ${snapshotDirectory(place.home)}.`,
    `Run \`bridge snapshot restore FILE\` on a backup. To start afresh, run \`bridge daemon stop\` and move ${inTheWay} away.`,
  );
}

/** The format of bridge.db, or the reason why it must not be opened. */
export async function inspectHistory(place: Place, newestFormat = migrations.length): Promise<number> {
  const file = join(place.home, "bridge.db");
  let format: number;
  try {
    format = readFormat(file);
  } catch (error) {
    throw isCorruption(error) ? await unreadableHistory(place, "corrupt") : error;
  }
  if (format > newestFormat) {
    const message = `${file} was written by a newer Bridge (format ${format}; this one reads up to ${newestFormat}).`;
    throw new BridgeError("history_unreadable", message, "Upgrade Bridge. The file was left untouched.");
  }
  // Snapshots of an empty history would soon push out the good ones.
  if (format === 0 && snapshotPaths(snapshotDirectory(place.home), place.clock.now()).length > 0) {
    throw await unreadableHistory(place, "missing or empty");
  }
  return format;
}

/** Opens bridge.db at the current format. If this throws, the daemon stays up and gives every call that error. */
export async function openHistory(
  place: Omit<Foundations, "store" | "url">,
  onMigrating: () => void,
  steps = migrations,
): Promise<Store> {
  const format = await inspectHistory(place, steps.length);
  if (format > 0 && format < steps.length) {
    onMigrating();
    const snapshot = await new Snapshots(place).migrateBehindSnapshot(steps);
    place.log.info({ from: format, to: steps.length, snapshot: snapshot.file }, "bridge: history migrated");
  }
  const store = new Store(join(place.home, "bridge.db"), place.clock);
  migrate(store, steps);
  return store;
}
