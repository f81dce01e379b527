import { z } from "zod";
import { Permissions } from "./agents.ts";
import { Failure, Usage } from "./entries.ts";
import { EntryId, Reference, SessionId, TurnId } from "./ids.ts";
import { limits } from "./limits.ts";
import { procedure } from "./procedure.ts";
import { Divergence, Worktree } from "./stamps.ts";

export const TurnState = z.enum(["queued", "running", "waiting", "completed", "failed", "interrupted"]);
export type TurnState = z.infer<typeof TurnState>;

export const Continuation = z.enum(["live", "resumed", "projected", "fresh"]);
export type Continuation = z.infer<typeof Continuation>;

export const Turn = z.object({
  id: TurnId,
  session: SessionId,
  slug: z.string(),
  state: TurnState,
  /** Queued, but paused by a stop or a failure before it. */
  held: z.boolean(),
  provider: z.string(),
  leaf: EntryId.nullable(),
  text: z.string(),
  continued: Continuation.nullable(),
  worktree: Worktree.nullable(),
  /** As found before the turn; null for a first turn. */
  divergence: Divergence.nullable(),
  failure: Failure.optional(),
  usage: Usage.optional(),
  /** Following events after this cursor shows the whole turn. */
  cursor: z.number(),
});
export type Turn = z.infer<typeof Turn>;

export const Upload = z.object({ name: z.string().min(1).max(255), base64: z.string() });
export type Upload = z.infer<typeof Upload>;

const Message = z.object({
  prompt: z.string(),
  model: z.string().min(1).max(200).optional(),
  attachments: z.array(Upload).max(limits.attachmentsPerMessage).optional(),
  plan: z.boolean().optional(),
  unattended: z.boolean().optional(),
  timeoutSeconds: z.number().positive().max(2_000_000).optional(),
});
export type Message = z.infer<typeof Message>;

export const RunInput = Message.extend({
  /** More than one starts a sibling task for each, from one commit. */
  providers: z.array(z.string()).max(10).optional(),
  name: z.string().min(1).max(200).optional(),
  /** A folder in the repository. Default: the caller's. */
  repo: z.string().optional(),
  base: z.string().min(1).optional(),
  here: z.boolean().optional(),
  worktree: Reference.optional(),
  permissions: Permissions.optional(),
});
export type RunInput = z.infer<typeof RunInput>;

export const SendInput = Message.extend({
  session: Reference,
  provider: z.string().optional(),
  /** Interrupt the running turn and go ahead of the queue. */
  now: z.boolean().optional(),
  /** For a session that has no worktree yet: a folder in the repository to make one from. */
  repo: z.string().optional(),
});
export type SendInput = z.infer<typeof SendInput>;

export const QueuedMessage = z.object({ position: z.number(), turn: TurnId, text: z.string(), held: z.boolean() });
export type QueuedMessage = z.infer<typeof QueuedMessage>;

const BySession = z.object({ session: Reference });
const Queue = z.object({ queue: z.array(QueuedMessage) });

export const turnsApi = {
  run: procedure("Start a task: a worktree, a session and its first turn")
    .input(RunInput)
    .output(z.object({ turns: z.array(Turn), notices: z.array(z.string()) })),
  send: procedure("Start another turn, or queue it").input(SendInput).output(Turn),
  get: procedure("One turn; by default the last that has run or will run")
    .input(BySession.extend({ turn: TurnId.optional() }))
    .output(Turn),
  compact: procedure("Start a turn that appends a summary of the active branch")
    .input(BySession.extend({ provider: z.string().optional() }))
    .output(Turn),
};

export const queueApi = {
  list: procedure("A session's waiting messages").input(BySession).output(Queue),
  remove: procedure("Drop a waiting message, by position or by turn id")
    .input(BySession.extend({ message: z.union([z.int().positive(), TurnId]) }))
    .output(Queue),
  resume: procedure("Let a paused queue run on").input(BySession).output(Queue),
};
