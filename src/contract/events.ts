import type { Entry } from "./entries.ts";
import type { ApprovalId, EntryId, SessionId, TurnId, WorktreeId } from "./ids.ts";
import type { Divergence } from "./stamps.ts";

/** A change, as the outbox stores it in the transaction that made it. */
export type Announcement =
  | { type: "entry.appended"; session: SessionId; entryId: EntryId }
  | { type: "head.moved"; session: SessionId; leaf: EntryId | null }
  | { type: "session.changed"; session: SessionId; change: string }
  | { type: "session.forgotten"; session: SessionId }
  | { type: "turn.changed"; session: SessionId; turn: TurnId; state: string }
  | { type: "turn.diverged"; session: SessionId; turn: TurnId | null; divergence: Divergence }
  | { type: "approval.changed"; session: SessionId; approval: ApprovalId; state: string }
  | { type: "worker.changed"; session: SessionId; worker: SessionId; state: string }
  | { type: "worktree.changed"; session?: SessionId; worktree: WorktreeId; change: string }
  | { type: "notice"; session?: SessionId; text: string }
  /** What the client holds is out of date (its cursor is too old, or a snapshot was restored): read everything again. */
  | { type: "reload"; session?: undefined };

/** A stored announcement as clients get it. `seq` is the cursor. */
export type DurableEvent = Announcement & { seq: number; at: string; entry?: Entry };

/** Sent only to clients that are connected now; it has no cursor and is never replayed. */
export type LiveEvent =
  /** Streamed text that will become one entry. `offset` counts the characters before it. */
  | { type: "text"; session: SessionId; kind: "assistant.message" | "assistant.thought"; offset: number; text: string }
  /** The turn is over, but that could not be written. The daemon keeps trying. */
  | { type: "turn.unrecorded"; session: SessionId; turn: TurnId; text: string }
  /** The stored events have all been sent, up to `cursor`. */
  | { type: "caught.up"; session?: undefined; cursor: number }
  /** Output or progress of something slow. `request` is the id that its caller chose. */
  | { type: "progress"; session?: SessionId; request?: string; text: string };

export type BridgeEvent = DurableEvent | LiveEvent;
