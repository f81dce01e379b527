import { agentTables } from "./format-1/agent.ts";
import { controllerTables } from "./format-1/controller.ts";
import { conversationTables } from "./format-1/conversation.ts";
import { historyTables } from "./format-1/history.ts";
import { outboxTables } from "./format-1/outbox.ts";
import { workspaceTables } from "./format-1/workspace.ts";
import type { Store } from "./store.ts";

/** Step N takes a database from format N to N + 1. A released step never changes. */
export const migrations = [
  [outboxTables, conversationTables, workspaceTables, agentTables, controllerTables, historyTables].join(""),
];

/** 0 for a database with nothing in it yet. */
export function formatOf(db: Store["db"]): number {
  return db.pragma("user_version", { simple: true }) as number;
}

/** Each step commits on its own, so one that fails leaves the format before it. */
export function migrate(store: Store, steps = migrations): void {
  for (let format = formatOf(store.db); format < steps.length; format++) {
    store.transaction(() => {
      store.db.exec(steps[format] ?? "");
      store.db.pragma(`user_version = ${format + 1}`);
    });
  }
}
