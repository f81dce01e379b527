import type { SessionId } from "../../contract/ids.ts";
import type { Store } from "../../store/store.ts";

export type Draft = { kind: "assistant.message" | "assistant.thought"; text: string };

type Unsaved = { read(): Draft; onFault(fault: unknown): void };

const saveEveryMs = 750;

/** Text that is still streaming, saved so that a crash keeps it. */
export class Drafts {
  readonly #unsaved = new Map<SessionId, Unsaved>();
  #timer: NodeJS.Timeout | undefined;

  constructor(private readonly store: Store) {}

  /** Saves it within a second, in one commit with every other session's. */
  changed(session: SessionId, draft: Unsaved): void {
    this.#unsaved.set(session, draft);
    this.#timer ??= setTimeout(() => this.#saveAll(), saveEveryMs).unref();
  }

  take(session: SessionId): Draft | undefined {
    this.#unsaved.delete(session);
    return this.store.get<Draft>("DELETE FROM drafts WHERE session = ? RETURNING kind, text", session);
  }

  #saveAll(): void {
    const unsaved = [...this.#unsaved];
    this.#unsaved.clear();
    this.#timer = undefined;
    if (unsaved.length === 0) return;
    const sql = "INSERT OR REPLACE INTO drafts (session, kind, text) VALUES (@session, @kind, @text)";
    try {
      this.store.transaction(() => unsaved.map(([session, { read }]) => this.store.run(sql, { session, ...read() })));
    } catch (fault) {
      for (const [, { onFault }] of unsaved) onFault(fault);
    }
  }
}
