import { z } from "zod";
import { Permissions } from "./agents.ts";
import { Entry, Failure } from "./entries.ts";
import { EntryId, Reference, SessionId, WorktreeId } from "./ids.ts";
import { limits } from "./limits.ts";
import { procedure } from "./procedure.ts";
import { Divergence, Worktree } from "./stamps.ts";
import { Worker } from "./workers.ts";
import { CheckResult } from "./workspace.ts";

export const SessionState = z.enum(["idle", "running", "waiting", "ended"]);
export type SessionState = z.infer<typeof SessionState>;

/** Lines are not counted when over 1,000 files are uncommitted. */
export const ChangeSize = z.object({ files: z.number(), added: z.number().nullable(), deleted: z.number().nullable() });
export type ChangeSize = z.infer<typeof ChangeSize>;

export const SessionSummary = z.object({
  id: SessionId,
  slug: z.string(),
  title: z.string(),
  state: SessionState,
  group: z.enum(["needs_you", "review", "running", "idle"]),
  provider: z.string(),
  /** A worker's orchestrator. */
  parent: SessionId.nullable(),
  /** The first of the sibling tasks that one `run` started. */
  siblingOf: SessionId.nullable(),
  worktree: WorktreeId.nullable(),
  folder: z.string().nullable(),
  /** What it is doing, waits for or failed with. */
  action: z.string().nullable(),
  /** Since when it has been in this state. */
  since: z.string(),
  createdAt: z.string(),
  /** As last measured: at the end of a turn, or by a command that changed the files. */
  changes: ChangeSize.nullable(),
  archived: z.boolean(),
});
export type SessionSummary = z.infer<typeof SessionSummary>;

export const Status = z.object({
  session: SessionId,
  slug: z.string(),
  title: z.string(),
  state: SessionState,
  leaf: EntryId.nullable(),
  /** The entry that `divergence` is about. */
  at: EntryId.nullable(),
  worktree: Worktree.nullable(),
  divergence: Divergence,
  provider: z.string(),
  model: z.string().nullable(),
  permissions: Permissions,
  plan: z.boolean(),
  /** Whose environment a turn with no caller would get. */
  environment: z.enum(["last caller", "login shell"]),
  context: z.object({ used: z.number(), size: z.number() }).nullable(),
  queued: z.number(),
  failure: Failure.optional(),
  /** The repository's check, as last run in this worktree. */
  check: CheckResult.nullable(),
});
export type Status = z.infer<typeof Status>;

/** A run of entries with no fork inside it. */
export const Branch = z.object({
  first: EntryId,
  last: EntryId,
  parent: EntryId.nullable(),
  entries: z.number(),
  /** Its first message, shortened. */
  label: z.string(),
  /** Whether the active branch passes through it. */
  active: z.boolean(),
});
export type Branch = z.infer<typeof Branch>;

export const Trees = z.object({
  workspace: z.object({
    repository: z.string().nullable(),
    worktrees: z.array(Worktree.extend({ parent: WorktreeId.nullable(), sessions: z.array(SessionId) })),
  }),
  agents: z.object({ orchestrator: SessionSummary, workers: z.array(Worker) }),
  conversation: z.object({ leaf: EntryId.nullable(), branches: z.array(Branch) }),
});
export type Trees = z.infer<typeof Trees>;

const BySession = z.object({ session: Reference });
const Halted = Status.extend({ notices: z.array(z.string()) });

export const LogInput = BySession.extend({
  /** Every branch, in the order written. */
  all: z.boolean().optional(),
  limit: z.int().positive().max(limits.pageEntries).default(100),
  before: Reference.optional(),
  /** Read the branch that ends at this entry instead of the active one. */
  leaf: Reference.optional(),
  /** Centre the page on this entry: on the active branch if that holds it, else on the newest that does. */
  around: Reference.optional(),
});
export type LogInput = z.infer<typeof LogInput>;

export const SetInput = BySession.extend({
  title: z.string().trim().min(1).max(200).optional(),
  model: z.string().min(1).max(200).optional(),
  permissions: Permissions.optional(),
  plan: z.boolean().optional(),
});
export type SetInput = z.infer<typeof SetInput>;

export const sessionsApi = {
  list: procedure("Sessions, those that need the user first")
    .input(z.object({ all: z.boolean().optional() }))
    .output(z.object({ sessions: z.array(SessionSummary) })),
  status: procedure("State, and whether the files still match an entry")
    .input(BySession.extend({ at: Reference.optional() }))
    .output(Status),
  set: procedure("Change a session's title, model, permissions or plan mode").input(SetInput).output(Status),
  stop: procedure("Interrupt the turn and pause the queue").input(BySession).output(Halted),
  end: procedure("Close a session and its processes").input(BySession).output(Halted),
  tree: procedure("The three trees of a task").input(BySession).output(Trees),
};

export const conversationApi = {
  log: procedure("A page of entries, oldest first")
    .input(LogInput)
    .output(
      z.object({
        session: SessionId,
        entries: z.array(Entry),
        more: z.boolean(),
        /** The last entry of the branch that was read, and that of the active one. */
        leaf: EntryId.nullable(),
        head: EntryId.nullable(),
        cursor: z.number(),
      }),
    ),
  fork: procedure("Make an entry the active leaf (null: before the first). No file changes")
    .input(BySession.extend({ entry: Reference.nullable() }))
    .output(Status),
  rewind: procedure("Step back whole turns. No file changes")
    .input(BySession.extend({ turns: z.int().positive().default(1) }))
    .output(Status),
  context: procedure("The projection that a new provider session would get")
    .input(BySession)
    .output(z.object({ text: z.string() })),
  attachment: procedure("The bytes of an attachment")
    .input(BySession.extend({ sha256: z.string().max(64) }))
    .output(z.object({ base64: z.string() })),
};
