import { lstatSync, realpathSync } from "node:fs";
import { basename, dirname, join, relative, sep } from "node:path";
import { systemCodeOf } from "../contract/errors.ts";

/** Follows links as a write would. The end of the path need not exist; null if it cannot be told. */
function realPath(path: string): string | null {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if (systemCodeOf(error) !== "ENOENT" || basename(path) === "..") return null;
    // A dangling link would be written through.
    if (lstatSync(path, { throwIfNoEntry: false })) return null;
    const parent = realPath(dirname(path));
    return parent && join(parent, basename(path));
  }
}

/** Where the absolute `path` really is, relative to `root`; null if that is outside it. */
export function realPathWithin(root: string, path: string): string | null {
  const [realRoot, real] = [realPath(root), realPath(path)];
  if (!realRoot || !real) return null;
  const inside = relative(realRoot, real);
  return inside === ".." || inside.startsWith(`..${sep}`) ? null : inside;
}
