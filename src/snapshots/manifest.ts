import { readFileSync, statSync } from "node:fs";
import { basename } from "node:path";
import * as z from "zod/mini";

const Manifest = z.object({
  version: z.literal(1),
  file: z.string(),
  createdAt: z.iso.datetime({ offset: true }),
  sha256: z.string().check(z.regex(/^[0-9a-f]{64}$/i)),
});
export type Manifest = z.infer<typeof Manifest>;

const maxManifestBytes = 64 * 1024;

/** Null when this version cannot read it, which includes a manifest that describes any file but its namesake. */
export function readManifest(path: string): Manifest | null {
  try {
    const stats = statSync(path);
    if (!stats.isFile() || stats.size > maxManifestBytes) return null;
    const manifest = Manifest.parse(JSON.parse(new TextDecoder().decode(readFileSync(path))));
    return manifest.file === `${basename(path, ".json")}.db` ? manifest : null;
  } catch {
    return null;
  }
}
