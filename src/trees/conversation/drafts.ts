import type { SessionId } from "../../contract/ids.ts";
import type { Store } from "../../store/store.ts";

export type Draft = { kind: "assistant.message" | "assistant.thought"; text: string };

/** Text that is still streaming, saved so that a crash keeps it. */
export class Drafts {
  constructor(private readonly store: Store) {}

  save(session: SessionId, { kind, text }: Draft): void {
    this.store.run("INSERT OR REPLACE INTO drafts (session, kind, text) VALUES (?, ?, ?)", session, kind, text);
  }

  take(session: SessionId): Draft | undefined {
    return this.store.get<Draft>("DELETE FROM drafts WHERE session = ? RETURNING kind, text", session);
  }
}
