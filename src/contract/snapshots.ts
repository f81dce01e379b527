import { z } from "zod";

export const Snapshot = z.object({
  file: z.string(),
  path: z.string(),
  /** Null when the manifest cannot be read. */
  createdAt: z.string().nullable(),
  bytes: z.number(),
  /** Whether the database has the checksum that its manifest records. */
  ok: z.boolean(),
  problem: z.string().optional(),
});
export type Snapshot = z.infer<typeof Snapshot>;
