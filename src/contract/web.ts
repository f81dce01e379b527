import { z } from "zod";
import { Reference } from "./ids.ts";
import { procedure } from "./procedure.ts";
import { SessionSummary } from "./sessions.ts";

export const Folder = z.object({ path: z.string(), isRepository: z.boolean() });
export type Folder = z.infer<typeof Folder>;

/** What a terminal runs: a shell in a session's worktree, or a provider's sign-in. */
export const TerminalSubject = z.union([
  z.strictObject({ session: Reference }),
  z.strictObject({ login: z.string().max(200) }),
]);
export type TerminalSubject = z.infer<typeof TerminalSubject>;

const ByTerminal = z.object({ terminal: z.string().max(100) });
const Size = z.object({ cols: z.int().min(2).max(1000), rows: z.int().min(1).max(1000) });
const Done = z.object({});

const pageApi = {
  link: procedure("A link that signs a browser in, once, and a private file that leads to another")
    .input(z.object({}))
    .output(z.object({ url: z.string(), link: z.string(), file: z.string() })),
  folders: procedure("The folders that a partly typed path could mean")
    .input(z.object({ path: z.string().max(4096) }))
    .output(z.object({ home: z.string(), exact: Folder.nullable(), folders: z.array(Folder) })),
  files: procedure("The files of a repository that best match a fuzzy query")
    .input(z.object({ repo: z.string().max(4096), query: z.string().max(300), limit: z.int().positive().max(1000) }))
    .output(z.object({ paths: z.array(z.string()) })),
  summary: procedure("One session, as the list of sessions has it")
    .input(z.object({ session: Reference }))
    .output(SessionSummary),
  defaults: procedure("What a new task gets unless it says otherwise")
    .input(z.object({}))
    .output(z.object({ permissions: z.enum(["ask", "edits", "all"]) })),
};

const terminalsApi = {
  open: procedure("The terminal that runs for a worktree or a sign-in, started if there is none")
    .input(Size.extend({ subject: TerminalSubject }))
    .output(ByTerminal.extend({ written: z.number() })),
  read: procedure("Output after an offset, as far as it is kept. Waits until there is some, or an exit")
    .input(ByTerminal.extend({ after: z.int().nonnegative() }))
    .output(z.object({ text: z.string(), next: z.number(), exitCode: z.number().nullable() })),
  write: procedure("Type into a terminal")
    .input(ByTerminal.extend({ text: z.string().max(1024 * 1024) }))
    .output(Done),
  resize: procedure("Set a terminal's size").input(ByTerminal.extend(Size.shape)).output(Done),
  close: procedure("End a terminal and all that it started").input(ByTerminal).output(Done),
};

export const webApi = { page: pageApi, terminals: terminalsApi };
