import { existsSync } from "node:fs";
import { join } from "node:path";

/** The files by which git remembers an operation that waits to be continued. */
export const operationFiles: Record<string, string> = {
  "rebase-merge": "rebase",
  "rebase-apply": "rebase",
  MERGE_HEAD: "merge",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
  sequencer: "cherry-pick or revert",
  BISECT_START: "bisect",
};

export function operationIn(gitDir: string): string | null {
  return Object.entries(operationFiles).find(([file]) => existsSync(join(gitDir, file)))?.[1] ?? null;
}
