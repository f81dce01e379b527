import type { QueryKey } from "@tanstack/react-query";
import type { BridgeEvent } from "../../contract/events.ts";
import { dropSaved, Store } from "../state/store.ts";
import { api, connection, whileConnected } from "./connection.ts";
import { queries, queryClient, refresh, refreshSummary } from "./queries.ts";

/** The newest line of progress from this page's own slow calls. */
export const progress = new Store("");

function staleAfter(event: BridgeEvent): QueryKey[] {
  const { sessions, approvals, queue, usage, history, worktrees, files, turns } = queries;
  const own = { input: { session: event.session } };
  const lists = [sessions.list.key(), sessions.tree.key()];
  switch (event.type) {
    case "entry.appended":
      return [sessions.tree.key(), sessions.status.key(own)];
    case "head.moved":
    case "session.changed":
      return [...lists, sessions.status.key(own), files.checks.key(), files.diff.key(own), queue.list.key(own)];
    case "turn.changed":
      return [
        ...lists,
        ...[sessions.status.key(own), queue.list.key(own), turns.get.key(own), history.trace.key(own)],
        ...[usage.key(), files.checks.key()],
      ];
    case "approval.changed":
      return [sessions.tree.key(), approvals.key(), sessions.status.key(own)];
    case "worker.changed":
      return [...lists, queries.workers.list.key()];
    case "worktree.changed":
      return [...lists, worktrees.key(), sessions.status.key(), files.checks.key()];
    case "session.forgotten":
      return [...lists, sessions.status.key(own), history.search.key(), usage.key()];
    default:
      return [];
  }
}

/** Keeps every query true to the outbox. */
export function followDaemon(): void {
  void whileConnected(async () => {
    for await (const event of await api.events.follow({})) {
      const current = connection.get();
      if (event.type === "caught.up" || event.type === "reload") void queryClient.invalidateQueries();
      if (event.type === "session.forgotten") dropSaved(event.session);
      if (event.type === "progress" && current.state === "up" && event.request === current.request) {
        progress.set(event.text.trim().split("\n").at(-1) ?? "");
      }
      if (event.type === "entry.appended" || event.type === "approval.changed") void refreshSummary(event.session);
      for (const key of staleAfter(event)) void refresh(key);
    }
  });
}
