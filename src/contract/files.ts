import { z } from "zod";
import { Reference, SessionId } from "./ids.ts";
import { procedure } from "./procedure.ts";
import { Status } from "./sessions.ts";
import { Stamp, Worktree } from "./stamps.ts";
import {
  CheckResult,
  Committed,
  Discarded,
  FileDiff,
  Landing,
  ListedWorktree,
  Reclamation,
  RepoCommand,
  RestorePlan,
  Sweep,
  Synced,
} from "./workspace.ts";

const BySession = z.object({ session: Reference });
/** `worktree` names a worktree or a session. */
const ByWorktree = z.object({ worktree: Reference });
const Message = z
  .string()
  .trim()
  .min(1)
  .max(100_000)
  .regex(/^[^\0]*$/, "must hold no NUL character");
const dryRun = z.boolean().optional();
const notices = z.array(z.string());

export const DiffInput = BySession.extend({
  /** An entry: compare the files now with the files then. */
  at: Reference.optional(),
  /** Another session or worktree of the same repository: compare with its files. */
  against: Reference.optional(),
  /** False gives only the list of files and their counts. */
  patches: z.boolean().optional(),
  only: z.array(z.string()).optional(),
});
export type DiffInput = z.infer<typeof DiffInput>;

export const RestoreInput = BySession.extend({ entry: Reference.optional(), undo: z.boolean().optional(), dryRun });
export type RestoreInput = z.infer<typeof RestoreInput>;

export const LandInput = BySession.extend({
  squash: z.boolean().optional(),
  pr: z.boolean().optional(),
  message: Message.optional(),
  dryRun,
});
export type LandInput = z.infer<typeof LandInput>;

export const TrustInput = z.object({
  repo: z.string().optional(),
  /** The exact commands to trust, as they were shown. Without it nothing changes. */
  accept: z.array(RepoCommand.pick({ name: true, command: true })).optional(),
});
export type TrustInput = z.infer<typeof TrustInput>;

export const filesApi = {
  diff: procedure("The task's changes against its base, an entry or another task, with a patch for each file")
    .input(DiffInput)
    .output(z.object({ files: z.array(FileDiff) })),
  restore: procedure("Put the files back as they were at an entry, or undo the last restore")
    .input(RestoreInput)
    .output(Status.extend({ restored: RestorePlan })),
  split: procedure("A new session with the history up to an entry, and a new worktree with its files")
    .input(BySession.extend({ entry: Reference, name: z.string().trim().min(1).max(200).optional() }))
    .output(Status.extend({ notices })),
  commit: procedure("Commit all of the task's changes, with the user's hooks and signing")
    .input(BySession.extend({ message: Message }))
    .output(Committed),
  sync: procedure("Bring the base's new commits into the task, keeping uncommitted work")
    .input(BySession.extend({ merge: z.boolean().optional(), abort: z.boolean().optional() }))
    .output(Status.extend(Synced.shape)),
  land: procedure("Merge the task into its base, or open or update a pull request").input(LandInput).output(Landing),
  check: procedure("Run the repository's check").input(BySession).output(CheckResult),
  trust: procedure("Show a repository's commands, and trust those that are accepted")
    .input(TrustInput)
    .output(z.object({ file: z.string().nullable(), commands: z.array(RepoCommand) })),
  glance: procedure("The files' stamp now, by the watcher. Cheap enough to poll")
    .input(BySession)
    .output(z.object({ stamp: Stamp.nullable() })),
  checks: procedure("The last check of each listed session that has one")
    .input(z.object({ sessions: z.array(SessionId).max(1000) }))
    .output(z.object({ checks: z.record(z.string(), CheckResult.pick({ passed: true, stale: true })) })),
  find: procedure("The files of a session's worktree that best match a fuzzy query")
    .input(BySession.extend({ query: z.string().max(300), limit: z.int().positive().max(1000).default(20) }))
    .output(z.object({ paths: z.array(z.string()) })),
};

export const worktreesApi = {
  list: procedure("Every worktree. `inspect` adds each checkout's size and why it is kept")
    .input(z.object({ inspect: z.boolean().optional() }))
    .output(z.object({ worktrees: z.array(ListedWorktree) })),
  get: procedure("One worktree as the disk shows it").input(ByWorktree).output(Worktree),
  enter: procedure("Where, and with which variables, to run something in a worktree. Reopens it if need be")
    .input(ByWorktree)
    .output(z.object({ path: z.string(), cwd: z.string(), variables: z.record(z.string(), z.string()), notices })),
  reclaim: procedure("Remove a checkout if nothing would be lost. Its branch stays")
    .input(ByWorktree.extend({ dryRun }))
    .output(Reclamation),
  reopen: procedure("Bring back a checkout that was reclaimed or damaged")
    .input(ByWorktree)
    .output(z.object({ worktree: Worktree, reopened: z.boolean(), notices })),
  discard: procedure("Save all of a checkout's work to a rescue ref, and remove it")
    .input(ByWorktree.extend({ dryRun }))
    .output(Discarded),
  sweep: procedure("Reclaim what retention nominates").input(z.object({ dryRun })).output(Sweep),
  archive: procedure("End a session, hide it from the list, and ask to reclaim its checkout")
    .input(BySession)
    .output(Reclamation.extend({ slug: z.string() })),
};
