import { existsSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { BridgeError, messageOf } from "../contract/errors.ts";
import type { Snapshot } from "../contract/snapshots.ts";
import type { Progress } from "../system/thread-jobs.ts";
import { checksum } from "./file-checks.ts";
import { listDirectory } from "./listing.ts";
import { type Manifest, readManifest } from "./manifest.ts";
import { stemOf } from "./names.ts";
import { byRank } from "./retention.ts";

export function manifestPathOf(path: string): string {
  return `${path.replace(/\.db$/, "")}.json`;
}

/** The database of every published manifest, readable or not, in the order that retention ranks them. */
export function snapshotPaths(directory: string, now: number): string[] {
  return listDirectory(directory)
    .filter(({ name }) => name === `${stemOf(name)}.json`)
    .map(({ name, manifest }) => ({ name, createdAt: manifest ? Date.parse(manifest.createdAt) : 0 }))
    .sort(byRank(now))
    .map(({ name }) => join(directory, `${stemOf(name)}.db`));
}

/** The database that the user means by a path or a bare name, of either file of a snapshot. */
export function locateSnapshot(reference: string, { cwd, directory }: { cwd: string; directory: string }): string {
  const found = [resolve(cwd, reference), resolve(directory, reference)].find((path) => existsSync(path));
  if (found && statSync(found).isFile()) return found.replace(/\.json$/, ".db");
  throw new BridgeError("not_found", `There is no snapshot file "${reference}".`, "See `bridge snapshot list`.");
}

export function matchesManifest(path: string, manifest: Manifest, progress?: Progress): boolean {
  return checksum(path, progress) === manifest.sha256.toLowerCase();
}

function findProblem(path: string, manifest: Manifest | null, progress?: Progress): string | undefined {
  if (!existsSync(manifestPathOf(path))) return "it has no manifest beside it";
  if (!manifest) return "its manifest is damaged, or from a newer Bridge";
  if (!existsSync(path)) return "its database file is missing";
  try {
    return matchesManifest(path, manifest, progress) ? undefined : "its checksum does not match its manifest";
  } catch (error) {
    return `it cannot be read (${messageOf(error)})`;
  }
}

export function verifySnapshot(path: string, progress?: Progress): Snapshot {
  const manifest = readManifest(manifestPathOf(path));
  const problem = findProblem(path, manifest, progress);
  const bytes = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
  return { file: basename(path), path, createdAt: manifest?.createdAt ?? null, bytes, ok: !problem, problem };
}

export function verifyAll({ directory, now }: { directory: string; now: number }, progress?: Progress): Snapshot[] {
  return snapshotPaths(directory, now).map((path) => verifySnapshot(path, progress));
}

export function newestGoodSnapshot(directory: string, now: number, progress?: Progress): Snapshot | undefined {
  for (const path of snapshotPaths(directory, now)) {
    const snapshot = verifySnapshot(path, progress);
    if (snapshot.ok) return snapshot;
  }
  return undefined;
}
