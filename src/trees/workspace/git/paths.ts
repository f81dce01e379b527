import { type BigIntStats, lstatSync } from "node:fs";
import { systemCodeOf } from "../../../contract/errors.ts";

/**
 * A path inside a checkout, one character for each byte of its name. Names need not be UTF-8, and in this form
 * they survive unchanged and compare in git's order.
 */
export type GitPath = string;

export function toGitPath(text: string): GitPath {
  return Buffer.from(text).toString("latin1");
}

export function displayPath(path: GitPath): string {
  return Buffer.from(path, "latin1").toString();
}

export function onDisk(root: string, path: GitPath): Buffer {
  return Buffer.from(`${toGitPath(root)}/${path}`, "latin1");
}

/** The folder that holds `path`; the root is "". */
export function parentOf(path: GitPath): GitPath {
  return path.slice(0, Math.max(0, path.lastIndexOf("/")));
}

export function isInside(path: string, folder: string): boolean {
  return path === folder || path.startsWith(`${folder}/`);
}

/** The folders above `path`, outermost first, without the root. */
export function ancestorsOf(path: GitPath): GitPath[] {
  return [...path.matchAll(/\//g)].map((slash) => path.slice(0, slash.index));
}

export function* splitRecords(output: Buffer): Generator<string> {
  for (let start = 0, end = output.indexOf(0); end >= 0; start = end + 1, end = output.indexOf(0, start)) {
    yield output.toString("latin1", start, end);
  }
}

export function joinRecords(records: string[]): Buffer {
  return Buffer.from(records.map((record) => `${record}\0`).join(""), "latin1");
}

/** C-style quoting, for the git commands that read one path a line. */
export function quotePath(path: GitPath): string {
  return `"${path.replace(/[^ !#-[\]-~]/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, "0")}`)}"`;
}

export function statOf(file: Buffer | string): BigIntStats | undefined {
  try {
    return lstatSync(file, { bigint: true, throwIfNoEntry: false });
  } catch (error) {
    if (systemCodeOf(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

/** Changes whenever the file does. */
export function signatureOf(stats: BigIntStats | undefined): string {
  return stats ? `${stats.ino} ${stats.mode} ${stats.size} ${stats.mtimeNs} ${stats.ctimeNs}` : "absent";
}

/** Names the first few of `paths` for a message. */
export function namePaths(paths: GitPath[]): string {
  const shown = paths.slice(0, 10).map(displayPath).join(", ");
  return paths.length > 10 ? `${shown} and ${paths.length - 10} more` : shown;
}
