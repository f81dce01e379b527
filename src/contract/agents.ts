import { z } from "zod";
import { ApprovalKind, Decision, FileEdit, Usage } from "./entries.ts";
import { ApprovalId, Reference, SessionId, TurnId } from "./ids.ts";
import { limits } from "./limits.ts";
import { procedure } from "./procedure.ts";

export const Permissions = z.enum(["ask", "edits", "all"]);
export type Permissions = z.infer<typeof Permissions>;

/** Every key is optional, so that a repository's policy can be told apart from the defaults. */
export const PolicySettings = z.strictObject({
  max_depth: z.int().nonnegative().optional(),
  max_workers: z.int().nonnegative().optional(),
  max_delegations: z.int().nonnegative().optional(),
  max_permissions: Permissions.optional(),
  providers: z.array(z.string()).optional(),
  models: z.array(z.string()).optional(),
  max_tokens: z.int().positive().optional(),
  max_usd: z.number().positive().optional(),
});
export type PolicySettings = z.infer<typeof PolicySettings>;

export const Question = z.object({ text: z.string(), options: z.array(z.string()), multiple: z.boolean() });
export type Question = z.infer<typeof Question>;

/** What an agent wants to do or know, the same for every provider. */
export const Request = z.object({
  kind: ApprovalKind,
  title: z.string(),
  /** A plan's text, or a tool's arguments. */
  detail: z.string().optional(),
  command: z.string().optional(),
  /** The absolute paths that an edit would write. */
  writes: z.array(z.string()).optional(),
  edits: z.array(FileEdit).optional(),
  questions: z.array(Question).optional(),
});
export type Request = z.infer<typeof Request>;

export const Approval = Request.extend({
  id: ApprovalId,
  session: SessionId,
  turn: TurnId,
  state: z.union([z.literal("pending"), Decision]),
  createdAt: z.string(),
  /** The prefixes that approving with `always` would save. */
  suggestedRules: z.array(z.string()).optional(),
});
export type Approval = z.infer<typeof Approval>;

export const Rule = z.object({ id: z.string(), repository: z.string(), prefix: z.string() });
export type Rule = z.infer<typeof Rule>;

export const UsageRow = Usage.omit({ partial: true }).extend({
  key: z.string().nullable(),
  /** For a session: its title. */
  label: z.string().optional(),
  turns: z.number(),
  /** Turns whose provider counted only part of the tokens, or none. */
  partialTurns: z.number(),
  unpricedTurns: z.number(),
});
export type UsageRow = z.infer<typeof UsageRow>;

export const UsageGrouping = z.enum(["day", "session", "provider", "model"]);
export type UsageGrouping = z.infer<typeof UsageGrouping>;

const Reply = z.string().max(limits.messageBytes);
const ById = z.object({ approval: Reference });

export const approvalsApi = {
  list: procedure("What waits for the user, oldest first")
    .input(z.object({ session: Reference.optional() }))
    .output(z.object({ approvals: z.array(Approval.extend({ slug: z.string() })) })),
  approve: procedure("Allow a request or accept a plan; `always` also saves a rule")
    .input(ById.extend({ always: z.union([z.boolean(), z.string().min(1)]).optional() }))
    .output(z.object({ approval: Approval, rules: z.array(Rule) })),
  deny: procedure("Refuse a request, telling the agent why")
    .input(ById.extend({ message: Reply.optional() }))
    .output(z.object({ approval: Approval })),
  answer: procedure("Answer an agent's questions, one answer each")
    .input(ById.extend({ answers: z.array(Reply.min(1)).min(1) }))
    .output(z.object({ approval: Approval })),
};

export const rulesApi = {
  list: procedure("Saved rules")
    .input(z.object({}))
    .output(z.object({ rules: z.array(Rule) })),
  remove: procedure("Remove a saved rule")
    .input(z.object({ rule: Reference }))
    .output(z.object({ removed: Rule })),
};

export const usageApi = {
  list: procedure("Tokens and cost. A session's row includes its workers")
    .input(z.object({ by: UsageGrouping.default("day") }))
    .output(z.object({ rows: z.array(UsageRow) })),
};
