import type { SessionId } from "../../contract/ids.ts";
import type { BulkWriter } from "../../store/bulk-writer.ts";
import { scrub } from "../../store/scrub.ts";
import type { Store } from "../../store/store.ts";
import type { SearchIndex } from "./search-index.ts";

const maxBatchEntries = 100;
const maxBatchBytes = 1024 * 1024;

/**
 * Removes whole conversations. Dooming one is a single write and erasing it is many, so that a long one holds
 * nothing up, and a start after a crash can finish the job.
 */
export class Erasure {
  constructor(
    private readonly store: Store,
    private readonly bulk: BulkWriter,
    private readonly index: SearchIndex,
  ) {}

  doom(session: SessionId): void {
    this.store.run("UPDATE conversations SET forgetting = 1 WHERE session = ?", session);
    this.store.run("DELETE FROM drafts WHERE session = ?", session);
    this.store.run("DELETE FROM turns WHERE session = ?", session);
  }

  /** An import dooms its conversation until the last entry is in. */
  spare(session: SessionId): void {
    this.store.run("UPDATE conversations SET forgetting = 0 WHERE session = ?", session);
  }

  doomed(): SessionId[] {
    const rows = this.store.all<{ session: SessionId }>("SELECT session FROM conversations WHERE forgetting");
    return rows.map((row) => row.session);
  }

  /** Erases every doomed conversation. Answers false if another reader of bridge.db kept the WAL from being emptied. */
  async erase(): Promise<boolean> {
    const sessions = this.doomed();
    if (sessions.length === 0) return true;
    for (const session of sessions) {
      while (await this.bulk.step(() => this.#eraseBatch(session)));
    }
    await this.index.compact();
    if (!(await scrub(this.store))) return false;
    for (const session of sessions) this.store.run("DELETE FROM conversations WHERE session = ?", session);
    return true;
  }

  #eraseBatch(session: SessionId): boolean {
    const keys: number[] = [];
    for (let bytes = 0; keys.length < maxBatchEntries && bytes < maxBatchBytes;) {
      const row = this.store.get<{ key: number; bytes: number }>(
        `DELETE FROM entries WHERE key = (SELECT key FROM entries WHERE session = ? ORDER BY seq DESC LIMIT 1)
         RETURNING key, octet_length(payload) + ifnull(octet_length(text), 0) AS bytes`,
        session,
      );
      if (!row) break;
      keys.push(row.key);
      bytes += row.bytes;
    }
    this.index.remove(keys);
    const oneAttachment = "DELETE FROM attachments WHERE rowid = (SELECT rowid FROM attachments WHERE session = ?)";
    return keys.length > 0 || this.store.run(oneAttachment, session).changes > 0;
  }
}
