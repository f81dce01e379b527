import type { SessionSummary } from "../../contract/sessions.ts";

type Group = SessionSummary["group"];

export type InboxRow =
  | { type: "heading"; key: string; name: string; tasks: number }
  | { type: "session"; key: string; session: SessionSummary; depth: number };

const groupNames: Record<Group, string> = {
  needs_you: "Needs you",
  review: "Ready to review",
  running: "Running",
  idle: "Idle",
};

/** A task that is at work through its workers is not ready to review, and needs the user when any of them does. */
const precedence: Group[] = ["needs_you", "running", "review", "idle"];

/** Tasks under their group's heading, each with its workers below it. */
export function arrange(sessions: SessionSummary[]): InboxRow[] {
  const listed = new Set(sessions.map(({ id }) => id));
  const children = Map.groupBy(sessions, ({ parent }) => (parent && listed.has(parent) ? parent : null));
  const family = (session: SessionSummary, depth: number): (InboxRow & { type: "session" })[] => [
    { type: "session", key: session.id, session, depth },
    ...(children.get(session.id) ?? [])
      .toSorted((a, b) => a.createdAt.localeCompare(b.createdAt))
      .flatMap((worker) => family(worker, depth + 1)),
  ];
  const families = Map.groupBy(
    (children.get(null) ?? []).map((task) => family(task, 0)),
    (rows) => precedence.find((group) => rows.some(({ session }) => session.group === group)),
  );
  return Object.entries(groupNames).flatMap(([key, name]) => {
    const tasks = families.get(key as Group);
    return tasks ? [{ type: "heading", key, name, tasks: tasks.length } as const, ...tasks.flat()] : [];
  });
}
