import { createHash } from "node:crypto";
import { type BigIntStats, createReadStream, readFileSync, readlinkSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { systemCodeOf } from "../../../contract/errors.ts";
import { linkMode } from "../git/objects.ts";
import { statOf } from "../git/paths.ts";
import type { FileState } from "./dirty-state.ts";
import { maxStoredBytes, smallFileBytes } from "./file-states.ts";

/** A file or link as it was read. `bytes` is null when there are too many to store. */
export type Content = FileState & { bytes: Buffer | null };

export function modeOf(stats: BigIntStats): string | null {
  if (stats.isSymbolicLink()) return linkMode;
  if (!stats.isFile()) return null;
  return stats.mode & 0o100n ? "100755" : "100644";
}

/** Null if there is no file or link there. */
export async function readContent(file: Buffer | string, signal?: AbortSignal): Promise<Content | null> {
  const stats = statOf(file);
  const mode = stats && modeOf(stats);
  if (!mode) return null;
  const hash = createHash("sha256");
  let bytes: Buffer | null = null;
  try {
    if (mode === linkMode) bytes = readlinkSync(file, "buffer");
    else if (stats.size <= smallFileBytes) bytes = readFileSync(file);
    else if (stats.size <= maxStoredBytes) bytes = await readFile(file);
    else for await (const chunk of createReadStream(file, { highWaterMark: 1024 * 1024, signal })) hash.update(chunk);
  } catch (error) {
    if (systemCodeOf(error) === "ENOENT") return null;
    throw error;
  }
  if (bytes) hash.update(bytes);
  return { mode, content: hash.digest("hex"), bytes };
}

/** Whether `bytes`, unfiltered, are the git blob `oid`. */
export function isBlob(bytes: Buffer, oid: string): boolean {
  const hash = createHash(oid.length === 40 ? "sha1" : "sha256");
  return hash.update(`blob ${bytes.length}\0`).update(bytes).digest("hex") === oid;
}

/**
 * Whether any later write is sure to change the file's timestamps. They move in ticks, so a file written
 * just now could be written again and look the same.
 */
export function hasSettled(stats: BigIntStats): boolean {
  const tickMs = stats.ctimeNs % 1_000_000_000n === 0n ? 2000 : 20;
  return Date.now() - Number(stats.ctimeMs) > tickMs;
}
