import { existsSync } from "node:fs";
import type { Local } from "../contract/local.ts";
import { localChecks } from "./doctor.ts";
import { localSnapshots } from "./local-snapshots.ts";
import { takeLock } from "./lock.ts";
import { serve } from "./serve.ts";

export const local: Local = {
  serve,
  isLocked(home) {
    if (!existsSync(home)) return false;
    const lock = takeLock(home);
    lock?.release();
    return lock === null;
  },
  doctor: localChecks,
  snapshots: localSnapshots,
};
