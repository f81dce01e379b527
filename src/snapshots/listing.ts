import { existsSync, lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { type Manifest, readManifest } from "./manifest.ts";
import { stemOf } from "./names.ts";

export type ListedFile = {
  name: string;
  /** False for links and folders, which Bridge never makes here. */
  isRegular: boolean;
  bytes: number;
  modifiedAt: number;
  /** What it says, if it is a manifest that this version can read. */
  manifest: Manifest | null;
};

export function listDirectory(directory: string): ListedFile[] {
  if (!existsSync(directory)) return [];
  return readdirSync(directory).flatMap((name) => {
    const path = join(directory, name);
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (!stats) return [];
    const manifest = name === `${stemOf(name)}.json` ? readManifest(path) : null;
    return { name, isRegular: stats.isFile(), bytes: stats.size, modifiedAt: stats.mtimeMs, manifest };
  });
}
