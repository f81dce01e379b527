import { existsSync, readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { systemCodeOf } from "../../../contract/errors.ts";
import { forEachPaced } from "../../../system/pace.ts";
import { removeFolder, systemEnvironment } from "../checkouts/checkout.ts";
import { flush, listFolder, makeParent, removeIfHollow, statInside } from "../files/disk.ts";
import { ancestorsOf, displayPath, type GitPath, onDisk, statOf } from "../git/paths.ts";
import { runProgram } from "../git/program.ts";

/** Moves a file or a folder. Between file systems the original goes only once a complete copy is in place. */
export async function move(from: Buffer, to: Buffer): Promise<void> {
  try {
    renameSync(from, to);
  } catch (error) {
    if (systemCodeOf(error) !== "EXDEV") throw error;
    const pending = `${to}.bridge-pending`;
    await removeFolder(pending);
    const script = 'cp -RPp -- "$1" "$2" && sync';
    const copy = await runProgram("sh", ["-c", script, "sh", `${from}`, pending], { cwd: "/", env: systemEnvironment });
    if (copy.code !== 0) throw new Error(copy.stderr);
    renameSync(pending, to);
    await removeFolder(`${from}`);
  }
}

/** Moves `paths` from a checkout to the same places below `folder`. */
export async function setAside(root: string, paths: GitPath[], folder: string): Promise<void> {
  const parents = new Set<GitPath>();
  // A folder comes before what is in it, and takes that along.
  await forEachPaced([...paths].sort(), async (path) => {
    if (!statInside(root, path)) return;
    await makeParent(folder, path);
    await move(onDisk(root, path), onDisk(folder, path));
    for (const parent of ["", ...ancestorsOf(path)]) parents.add(parent);
  });
  for (const parent of parents) await flush(onDisk(folder, parent));
}

/**
 * Moves all that is in `folder` back into a checkout. A file that is already there is replaced only if `replaces`.
 * Returns the paths that had to stay behind.
 */
export async function putBack(folder: string, root: string, replaces: (path: GitPath) => boolean): Promise<string[]> {
  if (!existsSync(folder)) return [];
  const stayed: string[] = [];
  const merge = (inside: GitPath): Promise<void> =>
    forEachPaced(listFolder(folder, inside), async ({ path, isFolder }) => {
      const there = statOf(onDisk(root, path));
      if (there?.isDirectory() && isFolder) return merge(path);
      if (there && (there.isDirectory() || !replaces(path))) return void stayed.push(displayPath(path));
      if (there && isFolder) rmSync(onDisk(root, path));
      await move(onDisk(folder, path), onDisk(root, path));
    });
  await merge("");
  removeIfHollow(folder, "");
  return stayed;
}

/** The parts of one reclaimed checkout's folder under `set-aside/`. */
export function asideParts(home: string, name: string) {
  const all = join(home, "set-aside", name);
  return { all, files: join(all, "files"), settings: join(all, "git-settings"), gitDir: join(all, "git-directory") };
}

export function asideFoldersOf(home: string, slug: string): string[] {
  const root = join(home, "set-aside");
  const names = existsSync(root) ? readdirSync(root) : [];
  return names.filter((name) => name.replace(/-[0-9a-f]{16}$/, "") === slug).map((name) => join(root, name));
}
