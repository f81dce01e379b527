import { z } from "zod";

/** The version of the JSONL that `export` writes and `import` reads. */
export const exportVersion = 1;

export const SkippedLines = z.object({ unreadable: z.number(), unknown: z.number(), tooLong: z.number() });
export type SkippedLines = z.infer<typeof SkippedLines>;
