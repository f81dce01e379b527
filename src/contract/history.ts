import { asyncIteratorObject } from "@orpc/contract";
import { z } from "zod";
import { EntryId, Reference, SessionId } from "./ids.ts";
import { procedure } from "./procedure.ts";
import { TraceSpan } from "./spans.ts";

/** The version of the JSONL that `export` writes and `import` reads. */
export const exportVersion = 1;

export const SkippedLines = z.object({ unreadable: z.number(), unknown: z.number(), tooLong: z.number() });
export type SkippedLines = z.infer<typeof SkippedLines>;

/** A file that import has something to say about. */
export const ImportedFile = z.object({
  path: z.string(),
  outcome: z.enum(["created", "extended", "unchanged", "skipped"]),
  session: SessionId.optional(),
  title: z.string().optional(),
  /** How many entries it added. */
  entries: z.number(),
  skippedLines: SkippedLines.optional(),
  /** Why the whole file was skipped. */
  problem: z.string().optional(),
});
export type ImportedFile = z.infer<typeof ImportedFile>;

export const ImportReport = z.object({
  /** The sessions that are new or have grown. */
  sessions: z.array(SessionId),
  entries: z.number(),
  /** Skipped lines and skipped files, together. */
  skipped: z.number(),
  /** Files that held nothing new, those of sessions that Bridge ran included. */
  unchanged: z.number(),
  searched: z.array(z.string()),
  files: z.array(ImportedFile),
});
export type ImportReport = z.infer<typeof ImportReport>;

const Moment = z.union([z.iso.date(), z.iso.datetime({ offset: true })], {
  error: "expected a date such as 2027-01-04, or a time such as 2027-01-04T15:30:00Z",
});

export const SearchInput = z.object({
  text: z.string().max(1000),
  session: Reference.optional(),
  /** A folder of the repository. */
  repo: z.string().min(1).max(4096).optional(),
  provider: z.string().max(200).optional(),
  /** Both ends are included. A date is a whole UTC day. */
  since: Moment.optional(),
  until: Moment.optional(),
  limit: z.int().positive().max(1000).default(20),
  /** The `next` of the page before. */
  before: z.int().positive().optional(),
});
export type SearchInput = z.infer<typeof SearchInput>;

export const Hit = z.object({
  session: SessionId,
  slug: z.string(),
  title: z.string(),
  provider: z.string(),
  entry: EntryId,
  kind: z.string(),
  createdAt: z.string(),
  /** Whether the entry is on its session's active branch. */
  active: z.boolean(),
  /** Plain text. `marks` are the start and end offsets of what matched in it. */
  snippet: z.string(),
  marks: z.array(z.tuple([z.number(), z.number()])),
});
export type Hit = z.infer<typeof Hit>;

export const ExportInput = z.object({ session: Reference, format: z.enum(["jsonl", "md"]).default("jsonl") });
export type ExportInput = z.infer<typeof ExportInput>;

export const Forgetting = z.object({
  session: SessionId,
  title: z.string(),
  entries: z.number(),
  /** Its workers' sessions, which go with it. */
  workers: z.array(SessionId),
  /** What forgetting leaves as it is. */
  stays: z.array(
    z.object({ kind: z.enum(["checkout", "branch", "snapshots", "transcript", "copy"]), detail: z.string() }),
  ),
});
export type Forgetting = z.infer<typeof Forgetting>;

const BySession = z.object({ session: Reference });

export const historyApi = {
  import: procedure("Import transcripts from files or folders; with none, from Claude Code's and Codex's folders")
    .input(z.object({ paths: z.array(z.string().min(1).max(4096)).default([]) }))
    .output(ImportReport),
  search: procedure("Entries of every branch that hold all the words, most recently stored first")
    .input(SearchInput)
    .output(z.object({ hits: z.array(Hit), next: z.number().nullable() })),
  export: procedure("A session as JSONL (every branch) or Markdown (the active one), in pieces to be joined")
    .input(ExportInput)
    .output(asyncIteratorObject(z.object({ text: z.string(), last: z.boolean() }))),
  trace: procedure("A session's newest spans, in the order they started")
    .input(BySession.extend({ limit: z.int().positive().max(10_000).default(200) }))
    .output(z.object({ session: SessionId, spans: z.array(TraceSpan), dropped: z.number() })),
  planForget: procedure("What forgetting a session would remove and leave").input(BySession).output(Forgetting),
  forget: procedure("Erase a session's conversation for good").input(BySession).output(Forgetting),
};
