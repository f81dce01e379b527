import { createHash } from "node:crypto";
import { closeSync, fstatSync, fsyncSync, openSync, readSync } from "node:fs";
import { basename } from "node:path";
import Database from "better-sqlite3";
import type { Progress } from "../system/thread-jobs.ts";

const chunkBytes = 1024 * 1024;
const reportEveryBytes = 256 * chunkBytes;

/** Never for a live database: closing the handle would drop this process's locks on it. */
function withHandle<T>(path: string, work: (handle: number) => T): T {
  const handle = openSync(path, "r");
  try {
    return work(handle);
  } finally {
    closeSync(handle);
  }
}

/** Reads through one reused buffer, so memory stays flat at any size. */
export function checksum(path: string, progress?: Progress): string {
  return withHandle(path, (handle) => {
    const hash = createHash("sha256");
    const buffer = Buffer.allocUnsafe(chunkBytes);
    const { size } = fstatSync(handle);
    let doneBytes = 0;
    for (let read = readSync(handle, buffer); read > 0; read = readSync(handle, buffer)) {
      hash.update(buffer.subarray(0, read));
      doneBytes += read;
      if (doneBytes % reportEveryBytes === 0) {
        progress?.(`Checksum of ${basename(path)}: ${Math.round((100 * doneBytes) / size)}%`);
      }
    }
    return hash.digest("hex");
  });
}

/** Makes a file's content, or a folder's names, durable. */
export function syncToDisk(path: string): void {
  withHandle(path, fsyncSync);
}

/** Throws what SQLite throws for a corrupt file, whichever way the damage shows. */
export function checkIntegrity(path: string): void {
  const db = new Database(path, { readonly: true });
  try {
    const verdict = String(db.pragma("integrity_check(1)", { simple: true }));
    if (verdict !== "ok") throw new Database.SqliteError(verdict, "SQLITE_CORRUPT");
  } finally {
    db.close();
  }
}
