import { createHash } from "node:crypto";
import type { Attachment } from "../../contract/entries.ts";
import type { SessionId } from "../../contract/ids.ts";
import type { Store } from "../../store/store.ts";

export type AttachedFile = { name: string; mimeType: string; content: Buffer };

/** Attachments live in bridge.db, so that they survive whatever the history survives. */
export class Attachments {
  constructor(private readonly store: Store) {}

  save(session: SessionId, { name, mimeType, content }: AttachedFile): Attachment {
    const sha256 = createHash("sha256").update(content).digest("hex");
    const sql = "INSERT OR IGNORE INTO attachments (session, sha256, content) VALUES (?, ?, ?)";
    this.store.run(sql, session, sha256, content);
    return { name, mimeType, bytes: content.length, sha256 };
  }

  read(session: SessionId, sha256: string): Buffer | undefined {
    const sql = "SELECT content FROM attachments WHERE session = ? AND sha256 = ?";
    return this.store.get<{ content: Buffer }>(sql, session, sha256)?.content;
  }
}
