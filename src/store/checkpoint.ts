import Database from "better-sqlite3";

export const checkpointJobs = {
  /** Copies the WAL into the database. It holds up neither readers nor the writer. */
  checkpoint(file: string): void {
    const db = new Database(file, { fileMustExist: true });
    try {
      db.pragma("synchronous = FULL");
      db.pragma("wal_checkpoint(PASSIVE)");
    } finally {
      db.close();
    }
  },
};
