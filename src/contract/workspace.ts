import { z } from "zod";

export const FileDiff = z.object({
  path: z.string(),
  /** Where a renamed file was. */
  oldPath: z.string().optional(),
  change: z.enum(["added", "modified", "deleted", "renamed"]),
  /** Lines added and deleted. Null for a binary file, or one whose content is not kept. */
  added: z.int().nullable(),
  deleted: z.int().nullable(),
  /** This file's part of a git patch. Null if none was asked for, or if `omitted` says why there is none. */
  patch: z.string().nullable(),
  omitted: z.string().optional(),
});
export type FileDiff = z.infer<typeof FileDiff>;

export function patchText(files: FileDiff[]): string {
  return files.map((file) => file.patch ?? `# ${JSON.stringify(file.path)} ${file.change}: ${file.omitted}\n`).join("");
}
