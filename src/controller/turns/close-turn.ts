import type { EntryBody } from "../../contract/entries.ts";
import type { EntryId } from "../../contract/ids.ts";
import type { Sighting } from "../../contract/stamps.ts";
import type { Outcome } from "../../providers/provider.ts";
import type { TurnRecord } from "../../trees/conversation/turns.ts";
import type { Core } from "../core.ts";
import { resolution } from "./approvals.ts";

type Ending = Pick<Outcome, "state" | "failure" | "usage"> & { summary?: string; holdQueue: boolean };

function unansweredCalls(core: Core, { id, session }: TurnRecord): string[] {
  const answered = new Set<string>();
  const open: string[] = [];
  for (const entry of core.conversations.branches.walk(session, core.conversations.head(session))) {
    if (entry.turn !== id) break;
    if (entry.kind === "tool.result") answered.add(entry.data.call);
    if (entry.kind === "tool.call" && !answered.has(entry.data.call)) open.unshift(entry.data.call);
  }
  return open;
}

/** Closes all that a turn left open, and then the turn. Call inside a transaction. */
export function closeTurn(core: Core, turn: TurnRecord, ending: Ending, sighting: Sighting): EntryId {
  const { session, id } = turn;
  const { state, failure, usage, summary } = ending;
  const { conversations, agents } = core;
  const write = (body: EntryBody) => conversations.append(session, { body, sighting, turn: id });

  const draft = conversations.drafts.take(session);
  if (draft) write({ ...draft, data: { partial: true } });
  for (const approval of agents.approvals.pending(session)) {
    agents.approvals.decide(approval, "expired");
    write(resolution(approval.id, { decision: "expired" }, "bridge"));
  }
  if (state !== "completed") {
    for (const call of unansweredCalls(core, turn))
      write({ kind: "tool.result", data: { call, status: "interrupted" } });
  }
  if (summary) write({ kind: "summary", text: summary, data: { provider: turn.provider } });
  const leaf = write({ kind: "turn.ended", data: { state, failure, usage } });
  if (ending.holdQueue) conversations.turns.hold(session);
  conversations.turns.update(id, { state, failure, usage, leaf });
  core.sessions.touch(session);
  return leaf;
}
