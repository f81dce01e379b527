import { existsSync } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import type { Folder } from "../../contract/web.ts";

const maxListed = 50;

async function folderAt(path: string): Promise<Folder | null> {
  if (!(await stat(path).catch(() => null))?.isDirectory()) return null;
  return { path, isRepository: existsSync(join(path, ".git")) };
}

/** Completes a path as a shell would. One that is not absolute starts at the home folder. */
export async function folders(typed: string) {
  const home = homedir();
  const path = resolve(home, typed.trim().replace(/^~(\/|$)/, ""));
  const isWhole = /(^~?|\/)$/.test(typed.trim());
  const [parent, start] = isWhole ? [path, ""] : [dirname(path), basename(path).toLowerCase()];
  const names = (await readdir(parent, { withFileTypes: true }).catch(() => []))
    .filter((entry) => entry.isDirectory() || entry.isSymbolicLink())
    .map((entry) => entry.name)
    .filter((name) => name.toLowerCase().startsWith(start) && (start !== "" || !name.startsWith(".")));
  const found = await Promise.all(names.slice(0, maxListed).map((name) => folderAt(join(parent, name))));
  return { home, exact: await folderAt(path), folders: found.filter((folder) => folder !== null) };
}
