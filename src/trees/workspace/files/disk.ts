import { constants, readdirSync, rmdirSync } from "node:fs";
import { copyFile, mkdir, mkdtempDisposable, open, readlink, symlink } from "node:fs/promises";
import { join } from "node:path";
import { ancestorsOf, type GitPath, onDisk, parentOf, statOf } from "../git/paths.ts";

export function scratchRoot(home: string): string {
  return join(home, "file-states", "scratch");
}

/** Runs `work` with an empty folder that is deleted afterwards. */
export async function withScratch<T>(home: string, work: (scratch: string) => Promise<T>): Promise<T> {
  await mkdir(scratchRoot(home), { recursive: true, mode: 0o700 });
  await using scratch = await mkdtempDisposable(`${scratchRoot(home)}/`);
  return await work(scratch.path);
}

/** What is at `path`, unless the way there leads through a link. */
export function statInside(root: string, path: GitPath) {
  const isReachable = ancestorsOf(path).every((folder) => statOf(onDisk(root, folder))?.isDirectory());
  return isReachable ? statOf(onDisk(root, path)) : undefined;
}

export function childOf(folder: GitPath, name: GitPath): GitPath {
  return folder ? `${folder}/${name}` : name;
}

export function listFolder(root: string, folder: GitPath): { name: GitPath; path: GitPath; isFolder: boolean }[] {
  return readdirSync(onDisk(root, folder), { withFileTypes: true, encoding: "latin1" }).map((entry) => ({
    name: entry.name,
    path: childOf(folder, entry.name),
    isFolder: entry.isDirectory(),
  }));
}

/** Everything below `folder` that is no folder. */
export function* filesUnder(root: string, folder: GitPath): Generator<GitPath> {
  for (const { path, isFolder } of listFolder(root, folder)) {
    if (isFolder) yield* filesUnder(root, path);
    else yield path;
  }
}

export async function makeParent(root: string, path: GitPath): Promise<void> {
  await mkdir(onDisk(root, parentOf(path)), { recursive: true });
}

/** Copies a file with its permissions, or a link as a link. */
export async function copyEntry(from: Buffer, to: Buffer): Promise<void> {
  if (statOf(from)?.isSymbolicLink()) await symlink(await readlink(from, "buffer"), to);
  else await copyFile(from, to, constants.COPYFILE_FICLONE);
}

/** Waits until a file's bytes, or a folder's list of names, are on the disk. */
export async function flush(file: Buffer | string): Promise<void> {
  if (statOf(file)?.isSymbolicLink()) return;
  const handle = await open(file, "r");
  await handle.sync().finally(() => handle.close());
}

/** Removes `folder` if there are only folders in it. */
export function removeIfHollow(root: string, folder: GitPath): boolean {
  const emptied = listFolder(root, folder).map(({ path, isFolder }) => isFolder && removeIfHollow(root, path));
  if (emptied.includes(false)) return false;
  rmdirSync(onDisk(root, folder));
  return true;
}

export function removeEmptyParents(root: string, path: GitPath): void {
  for (const folder of ancestorsOf(path).reverse()) {
    if (!statInside(root, folder)?.isDirectory()) continue;
    if (listFolder(root, folder).length > 0) return;
    rmdirSync(onDisk(root, folder));
  }
}
