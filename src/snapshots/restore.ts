import { chmodSync, copyFileSync, existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import Database from "better-sqlite3";
import { BridgeError, isCorruption } from "../contract/errors.ts";
import { formatOf, migrations } from "../store/migrations.ts";
import type { Progress } from "../system/thread-jobs.ts";
import { checkIntegrity, syncToDisk } from "./file-checks.ts";
import { readManifest } from "./manifest.ts";
import { compactTime } from "./names.ts";
import { manifestPathOf, matchesManifest } from "./verify.ts";

/** Exists from a restore until the next start has dealt with it. */
export function restoredMarker(home: string): string {
  return join(home, "restored");
}

export function isReplacedHistory(name: string): boolean {
  return /^replaced-\d{8}T\d{9}Z$/.test(name);
}

export function unusable(file: string, problem: string): BridgeError {
  const hint = "Choose another from `bridge snapshot list`.";
  return new BridgeError("refused", `${basename(file)} cannot be restored: ${problem}.`, hint);
}

/** The copy is what gets used, so the copy is what is checked. */
function checkCopy(snapshot: string, copy: string, progress: Progress): void {
  const manifest = readManifest(manifestPathOf(snapshot));
  if (!manifest || !matchesManifest(copy, manifest, progress))
    throw unusable(snapshot, "it does not match its manifest");
  try {
    checkIntegrity(copy);
  } catch (error) {
    throw isCorruption(error) ? unusable(snapshot, "it is not a sound database") : error;
  }
  const db = new Database(copy, { readonly: true });
  const format = formatOf(db);
  db.close();
  if (format === 0) throw unusable(snapshot, "it holds no Bridge history");
  if (format > migrations.length) throw unusable(snapshot, "it was written by a newer Bridge");
}

/** Moves bridge.db and its companions to a folder of their own, where they still open together. */
function setAside(home: string, now: number): string | null {
  // The database goes first: were this cut short, it must not be left to open without its WAL.
  const names = ["bridge.db", "bridge.db-wal", "bridge.db-shm", "bridge.db-journal"];
  const present = names.filter((name) => existsSync(join(home, name)));
  if (present.length === 0) return null;
  const folder = join(home, `replaced-${compactTime(now)}`);
  mkdirSync(folder, { mode: 0o700 });
  for (const name of present) renameSync(join(home, name), join(folder, name));
  syncToDisk(folder);
  return folder;
}

/** Makes `snapshot` the history, and answers where the old one went. The caller holds the daemon's lock. */
export function restoreSnapshot(
  { home, snapshot, now }: { home: string; snapshot: string; now: number },
  progress: Progress,
): string | null {
  const copy = join(home, "bridge.db.restoring");
  try {
    progress(`Copying ${basename(snapshot)}`);
    copyFileSync(snapshot, copy);
    chmodSync(copy, 0o600);
    progress("Checking the copy");
    checkCopy(snapshot, copy, progress);
    syncToDisk(copy);
    const replaced = setAside(home, now);
    writeFileSync(restoredMarker(home), `${basename(snapshot)}\n`);
    syncToDisk(home);
    renameSync(copy, join(home, "bridge.db"));
    syncToDisk(home);
    return replaced;
  } finally {
    rmSync(copy, { force: true });
  }
}
