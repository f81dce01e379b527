import { appendFileSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { pino } from "pino";
import type { Log } from "../system/log.ts";

const maxBytes = 10 * 1024 * 1024;

/** bridge.log, with one older file beside it. */
export function openLog(home: string): Log {
  const file = join(home, "bridge.log");
  const write = (line: string) => {
    try {
      if ((statSync(file, { throwIfNoEntry: false })?.size ?? 0) > maxBytes) renameSync(file, `${file}.1`);
      appendFileSync(file, line, { mode: 0o600 });
    } catch {
      // A log that cannot be written must not fail the work that it describes.
    }
  };
  // Only these parts of an error: a child process's error also carries its arguments.
  const err = (error: unknown) => (error instanceof Error ? (error.stack ?? error.message) : String(error));
  return pino({ base: null, timestamp: pino.stdTimeFunctions.isoTime, serializers: { err } }, { write });
}
