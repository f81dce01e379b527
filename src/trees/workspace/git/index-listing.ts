import { closeSync, openSync, readSync } from "node:fs";
import { join } from "node:path";
import type { Git } from "./git.ts";
import type { Layout } from "./layout.ts";
import { type GitPath, signatureOf, statOf } from "./paths.ts";

export type IndexEntry = { path: GitPath; mode: string; oid: string; stage: string; tag: string };

export const gitlinkMode = "160000";

/** Changes whenever the index does, even twice within one tick of the file system's clock. */
export function indexSignature({ gitDir }: Layout): string {
  const file = join(gitDir, "index");
  const stats = statOf(file);
  if (!stats) return "absent";
  const checksum = Buffer.alloc(20);
  const descriptor = openSync(file, "r");
  try {
    readSync(descriptor, checksum, 0, checksum.length, Math.max(0, Number(stats.size) - checksum.length));
  } finally {
    closeSync(descriptor);
  }
  return `${signatureOf(stats)} ${checksum.toString("hex")}`;
}

/** The index as git lists it. The sorted listing is searched in place, so a large one costs no objects. */
export class IndexListing {
  /** Entries that git does not compare with the disk: assume-unchanged and skip-worktree. */
  readonly unwatched: number[];
  readonly gitlinks: IndexEntry[];

  /** Every record of `listing` has a NUL on both sides. */
  private constructor(private readonly listing: Buffer) {
    this.unwatched = ["\0h ", "\0s ", "\0S "].flatMap((tag) => this.#find(tag));
    this.gitlinks = this.#find(` ${gitlinkMode} `)
      .map((start) => this.entryAt(start))
      .filter((entry) => entry.mode === gitlinkMode);
  }

  static async read(git: Git, signal?: AbortSignal): Promise<IndexListing> {
    const chunks: Buffer[] = [Buffer.alloc(1)];
    await git.run(["ls-files", "--stage", "-v", "-z"], { signal, onStdout: (chunk) => chunks.push(chunk) });
    return new IndexListing(Buffer.concat(chunks));
  }

  entryAt(start: number): IndexEntry {
    const tab = this.listing.indexOf(9, start);
    const [tag = "", mode = "", oid = "", stage = ""] = this.listing.toString("latin1", start, tab).split(" ");
    return { tag, mode, oid, stage, path: this.#pathAt(start) };
  }

  /** One entry, or one for each stage of a conflict, or none for an untracked path. */
  entriesOf(path: GitPath): IndexEntry[] {
    const entries: IndexEntry[] = [];
    for (let at = this.#seek(path); this.#pathAt(at) === path; at = this.#after(at)) entries.push(this.entryAt(at));
    return entries;
  }

  *paths(): Generator<GitPath> {
    for (let at = 1; at < this.listing.length; at = this.#after(at)) yield this.#pathAt(at);
  }

  hasFilesUnder(folder: GitPath): boolean {
    return this.#pathAt(this.#seek(`${folder}/`)).startsWith(`${folder}/`);
  }

  #after(start: number): number {
    return this.listing.indexOf(0, start) + 1;
  }

  #pathAt(start: number): GitPath {
    if (start >= this.listing.length) return "";
    return this.listing.toString("latin1", this.listing.indexOf(9, start) + 1, this.#after(start) - 1);
  }

  /** The start of the first record whose path is not before `path`. */
  #seek(path: GitPath): number {
    let low = 1;
    let high = this.listing.length;
    while (low < high) {
      const start = this.listing.lastIndexOf(0, ((low + high) >> 1) - 1) + 1;
      if (this.#pathAt(start) < path) low = this.#after(start);
      else high = start;
    }
    return low;
  }

  /** The starts of the records that hold `text`. */
  #find(text: string): number[] {
    const starts: number[] = [];
    const needle = Buffer.from(text);
    for (let at = this.listing.indexOf(needle); at >= 0; at = this.listing.indexOf(needle, at + 1)) {
      starts.push(this.listing.lastIndexOf(0, at) + 1);
    }
    return starts;
  }
}
