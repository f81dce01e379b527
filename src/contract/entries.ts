import { z } from "zod";
import { ApprovalId, EntryId, SessionId, TurnId } from "./ids.ts";
import { Stamp } from "./stamps.ts";

export const Failure = z.object({
  kind: z.enum(["auth", "rate_limit", "context", "network", "provider", "command"]),
  message: z.string(),
  hint: z.string().optional(),
});
export type Failure = z.infer<typeof Failure>;

/** What one turn used. A figure that the provider did not report is null. `inputTokens` leaves out cached ones. */
export const Usage = z.object({
  inputTokens: z.number().nullable(),
  cachedTokens: z.number().nullable(),
  outputTokens: z.number().nullable(),
  costUsd: z.number().nullable(),
  /** The provider counted only some of the tokens. */
  partial: z.boolean().optional(),
});
export type Usage = z.infer<typeof Usage>;

export const Attachment = z.object({ name: z.string(), mimeType: z.string(), bytes: z.number(), sha256: z.string() });
export type Attachment = z.infer<typeof Attachment>;

export const ApprovalKind = z.enum(["permission", "question", "plan"]);
export type ApprovalKind = z.infer<typeof ApprovalKind>;

export const Decision = z.enum(["allowed", "denied", "answered", "expired"]);
export type Decision = z.infer<typeof Decision>;

export const FileEdit = z.object({ path: z.string(), oldText: z.string().nullable(), newText: z.string() });
export type FileEdit = z.infer<typeof FileEdit>;

/** What each kind of entry holds beside its text. */
const payloads = {
  "user.message": z.object({ attachments: z.array(Attachment).optional(), provider: z.string().optional() }),
  "assistant.message": z.object({ partial: z.boolean().optional() }),
  "assistant.thought": z.object({ partial: z.boolean().optional() }),
  /** The text is the call's title; `input` is its arguments as JSON. */
  "tool.call": z.object({
    call: z.string(),
    tool: z.string(),
    input: z.string().optional(),
    paths: z.array(z.string()).optional(),
  }),
  "tool.result": z.object({
    call: z.string(),
    status: z.enum(["completed", "failed", "interrupted"]),
    exitCode: z.number().optional(),
    edits: z.array(FileEdit).optional(),
  }),
  plan: z.object({ steps: z.array(z.object({ text: z.string(), status: z.string() })).optional() }),
  "approval.requested": z.object({ approval: ApprovalId, kind: ApprovalKind, detail: z.string().optional() }),
  "approval.resolved": z.object({ approval: ApprovalId, decision: Decision, by: z.string() }),
  "worker.requested": z.object({ worker: SessionId, provider: z.string(), scope: z.array(z.string()) }),
  /** `read`: the orchestrator had already read it through a tool. */
  "worker.result": z.object({
    worker: SessionId,
    status: z.string(),
    files: z.array(z.string()).nullable(),
    read: z.boolean().optional(),
  }),
  summary: z.object({ provider: z.string().optional() }),
  "turn.ended": z.object({
    state: z.enum(["completed", "failed", "interrupted"]),
    failure: Failure.optional(),
    usage: Usage.optional(),
  }),
};

export const payloadVersion = 1;

export type EntryKind = keyof typeof payloads;

/** What happened, without where or when. It has no room for a stamp, so this is all that projection may read. */
export type EntryBody = {
  [K in EntryKind]: { kind: K; text?: string; data: z.infer<(typeof payloads)[K]> };
}[EntryKind];

const [firstBody, ...otherBodies] = Object.entries(payloads).map(([kind, data]) =>
  z.object({ kind: z.literal(kind), text: z.string().optional(), data }),
);
// Object.entries forgets which payload belongs to which kind; EntryBody restores that.
export const EntryBody = z.discriminatedUnion("kind", [
  firstBody as NonNullable<typeof firstBody>,
  ...otherBodies,
]) as unknown as z.ZodType<EntryBody, EntryBody>;

const EntryPlace = z.object({
  id: EntryId,
  parent: EntryId.nullable(),
  seq: z.number(),
  turn: TurnId.nullable(),
  createdAt: z.string(),
  stamp: Stamp.nullable(),
  /** Why there is no stamp. */
  unstamped: z.string().optional(),
});

export const Entry = z.intersection(EntryPlace, EntryBody);
export type Entry = z.infer<typeof Entry>;
