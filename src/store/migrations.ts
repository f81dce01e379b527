import { conversationTables } from "./format-1/conversation.ts";
import { outboxTables } from "./format-1/outbox.ts";
import { workspaceTables } from "./format-1/workspace.ts";
import type { Store } from "./store.ts";

/** Step N takes a database from format N to N + 1. A released step never changes. */
const migrations = [[outboxTables, conversationTables, workspaceTables].join("")];

export function migrate(store: Store): void {
  const found = store.db.pragma("user_version", { simple: true }) as number;
  for (const [index, sql] of migrations.entries()) {
    if (index < found) continue;
    store.transaction(() => {
      store.db.exec(sql);
      store.db.pragma(`user_version = ${index + 1}`);
    });
  }
}
