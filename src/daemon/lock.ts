import { join } from "node:path";
import Database from "better-sqlite3";
import { systemCodeOf } from "../contract/errors.ts";

export type Lock = { release(): void };

/** Takes a data directory's lock, which dies with the process. Null if another process holds it. */
export function takeLock(home: string, waitMs = 0): Lock | null {
  const db = new Database(join(home, "daemon.lock"), { timeout: waitMs });
  try {
    // With no journal and no write, taking the lock needs no free space.
    db.pragma("journal_mode = MEMORY");
    db.exec("BEGIN EXCLUSIVE");
    return { release: () => db.close() };
  } catch (error) {
    db.close();
    if (systemCodeOf(error) === "SQLITE_BUSY") return null;
    throw error;
  }
}
