import { chmodSync, existsSync, mkdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import type { Snapshot } from "../contract/snapshots.ts";
import type { Progress } from "../system/thread-jobs.ts";
import { checkIntegrity, checksum, syncToDisk } from "./file-checks.ts";
import type { Manifest } from "./manifest.ts";
import { pendingName, stemAt } from "./names.ts";

function copyConsistently(database: string, target: string): void {
  const db = new Database(database, { fileMustExist: true });
  try {
    db.prepare("VACUUM INTO ?").run(target);
    // The WAL grew while this connection read. Left alone, the next append would be the one to catch up.
    db.pragma("synchronous = FULL");
    db.pragma("wal_checkpoint(PASSIVE)");
  } finally {
    db.close();
  }
  chmodSync(target, 0o600);
}

/** A clock that stands still or steps back must not make an export replace a file. */
function unusedStem(directory: string, time: number): string {
  const stem = stemAt(time);
  const names = [`${stem}.db`, `${stem}.json`].flatMap((name) => [name, pendingName(name)]);
  return names.some((name) => existsSync(join(directory, name))) ? unusedStem(directory, time + 1) : stem;
}

/** Publishes a checked copy of `database` and its manifest. A failure leaves no pending file. */
export function exportSnapshot(
  { database, directory, now }: { database: string; directory: string; now: number },
  progress: Progress,
): Snapshot {
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  const stem = unusedStem(directory, now);
  const file = `${stem}.db`;
  const path = join(directory, file);
  const pendingCopy = join(directory, pendingName(file));
  const pendingManifest = join(directory, pendingName(`${stem}.json`));
  try {
    progress("Copying the history");
    copyConsistently(database, pendingCopy);
    progress("Checking the copy");
    checkIntegrity(pendingCopy);
    const createdAt = new Date(now).toISOString();
    const manifest: Manifest = { version: 1, file, createdAt, sha256: checksum(pendingCopy, progress) };
    writeFileSync(pendingManifest, `${JSON.stringify(manifest, null, 2)}\n`, { mode: 0o600 });
    syncToDisk(pendingCopy);
    syncToDisk(pendingManifest);
    renameSync(pendingCopy, path);
    renameSync(pendingManifest, join(directory, `${stem}.json`));
    syncToDisk(directory);
    return { file, path, createdAt, bytes: statSync(path).size, ok: true };
  } finally {
    for (const pending of [pendingCopy, `${pendingCopy}-journal`, pendingManifest]) rmSync(pending, { force: true });
  }
}
