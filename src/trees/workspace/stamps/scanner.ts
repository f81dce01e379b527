import { join } from "node:path";
import type { Environment } from "../../../contract/caller.ts";
import type { Stamp } from "../../../contract/stamps.ts";
import { forEachPaced } from "../../../system/pace.ts";
import { Git, thorough } from "../git/git.ts";
import { gitlinkMode, type IndexEntry, IndexListing, indexSignature } from "../git/index-listing.ts";
import { type Layout, layoutOf } from "../git/layout.ts";
import { blobIds, linkMode } from "../git/objects.ts";
import { ancestorsOf, displayPath, type GitPath, onDisk, signatureOf, statOf } from "../git/paths.ts";
import { type Difference, readStatus, type Status } from "../git/status.ts";
import { hasSettled, isBlob, readContent } from "./contents.ts";
import { type DirtyPath, DirtyState, type FileState, intentToAdd, sameFile, sameIndex } from "./dirty-state.ts";
import type { FileStates } from "./file-states.ts";

/** One look at a checkout. */
export type Scan = { head: string | null; dirty: DirtyState; index: IndexListing };

export type ScannerDeps = {
  fileStates: FileStates;
  /** Files whose bytes must never be stored. */
  isSecret: (path: GitPath) => boolean;
  signal: AbortSignal;
};

const maxAttempts = 4;

export function stampOf({ head, dirty }: Scan): Stamp {
  return { head, dirty: dirty.digest };
}

export function indexLines(entries: IndexEntry[]): string[] {
  return entries.map(({ mode, oid, stage }) => `${mode} ${oid} ${stage}`);
}

/** Finds one checkout's dirty state. It only reads the repository. Calls must not overlap. */
export class Scanner {
  #dirty = DirtyState.clean;
  #index?: { signature: string; listing: IndexListing };
  #hashed = new Map<GitPath, { signature: string; file: FileState }>();
  /** For files that git does not compare: the signature at which each was found equal to its index entry. */
  readonly #unedited = new Map<GitPath, string>();
  #day = 0;
  readonly #nested = new Map<GitPath, Scanner>();

  constructor(
    readonly root: string,
    private readonly deps: ScannerDeps,
  ) {}

  async scan(env: Environment): Promise<Scan> {
    const layout = layoutOf(this.root);
    if (!layout) throw new Error(`${this.root} is not a git checkout`);
    const git = Git.at(this.root, env).with({ config: thorough });
    if (this.#day !== this.deps.fileStates.day) this.#hashed = new Map();
    this.#day = this.deps.fileStates.day;

    const { status, index } = await this.#askGit(git, layout);
    const { head, differences } = status;
    await this.#addHiddenEdits(git, index, differences);
    for (const { path } of index.gitlinks) {
      if (!differences.has(path) && (await this.#scanNested(path, env))?.dirty.size) {
        differences.set(path, { present: true, staged: false });
      }
    }

    const changes = new Map<GitPath, DirtyPath | null>();
    await forEachPaced(this.#dirty.paths(), ({ path }) => {
      if (differences.has(path)) return;
      changes.set(path, null);
      this.#hashed.delete(path);
    });
    await forEachPaced(differences, async ([path, difference]) => {
      const file = difference.present ? await this.#fileAt(path, env) : null;
      const lines = difference.intentToAdd ? [intentToAdd] : indexLines(index.entriesOf(path));
      const before = this.#dirty.get(path);
      // An untracked file that went while it was being looked at.
      if (!file && lines.length === 0 && !difference.staged) changes.set(path, null);
      else if (!before || !sameFile(before.file, file) || !sameIndex(before.index, lines)) {
        changes.set(path, { path, file, index: lines });
      }
    });
    this.#dirty = await this.#dirty.with(changes);
    return { head, dirty: this.#dirty, index };
  }

  /** The status and the index listing of one and the same index. */
  async #askGit(git: Git, layout: Layout): Promise<{ status: Status; index: IndexListing }> {
    const { signal } = this.deps;
    for (let attempt = 0; attempt < maxAttempts; attempt++) {
      const signature = indexSignature(layout);
      const [status, listing] = await Promise.all([
        readStatus(git, { signal }),
        this.#index?.signature === signature ? this.#index.listing : IndexListing.read(git, signal),
      ]);
      if (signature !== indexSignature(layout)) continue;
      this.#index = { signature, listing };
      return { status, index: listing };
    }
    throw new Error("the index kept changing");
  }

  /** Adds what `git status` hides: edits to assume-unchanged and skip-worktree files. */
  async #addHiddenEdits(git: Git, index: IndexListing, differences: Map<GitPath, Difference>): Promise<void> {
    const folders = new Map<GitPath, boolean>();
    const isFolder = (path: GitPath) => {
      if (!folders.has(path)) folders.set(path, statOf(onDisk(this.root, path))?.isDirectory() ?? false);
      return folders.get(path);
    };
    const filtered: (IndexEntry & { signature: string | null })[] = [];
    await forEachPaced(index.unwatched, async (start) => {
      const entry = index.entryAt(start);
      const { path, mode, oid } = entry;
      if (mode === gitlinkMode) return;
      const stats = ancestorsOf(path).every(isFolder) ? statOf(onDisk(this.root, path)) : undefined;
      const staged = differences.get(path)?.staged ?? false;
      if (!stats) {
        // A skip-worktree file is absent by design.
        if (entry.tag === "h" || staged) differences.set(path, { present: false, staged });
        return;
      }
      const signature = `${signatureOf(stats)} ${mode} ${oid}`;
      if (!staged && this.#unedited.get(path) === signature) return;
      const settled = hasSettled(stats);
      const found = await readContent(onDisk(this.root, path), this.deps.signal);
      if (staged || found?.mode !== mode) differences.set(path, { present: true, staged });
      else if (found.bytes && isBlob(found.bytes, oid)) this.#unedited.set(path, settled ? signature : "");
      else if (mode === linkMode) differences.set(path, { present: true, staged });
      else filtered.push({ ...entry, signature: settled ? signature : null });
    });
    const ids = await blobIds(
      git,
      filtered.map((entry) => entry.path),
    );
    for (const { path, oid, signature } of filtered) {
      if (ids.get(path) !== oid) differences.set(path, { present: true, staged: false });
      else if (signature) this.#unedited.set(path, signature);
    }
  }

  /** What is at `path` now. A file is hashed, and its bytes are stored, only when it has changed. */
  async #fileAt(path: GitPath, env: Environment): Promise<FileState | null> {
    const location = onDisk(this.root, path);
    const stats = statOf(location);
    if (!stats) return null;
    if (stats.isDirectory()) {
      const nested = await this.#scanNested(path, env);
      return nested && { mode: gitlinkMode, content: `${nested.head}:${nested.dirty.digest}` };
    }
    const signature = signatureOf(stats);
    const known = this.#hashed.get(path);
    if (known?.signature === signature) return known.file;
    const settled = hasSettled(stats);
    const found = await readContent(location, this.deps.signal);
    if (!found) return null;
    const file = { mode: found.mode, content: found.content };
    if (found.bytes && !this.deps.isSecret(path)) await this.deps.fileStates.keep(found.content, found.bytes);
    if (settled) this.#hashed.set(path, { signature, file });
    return file;
  }

  async #scanNested(path: GitPath, env: Environment): Promise<Scan | null> {
    if (!statOf(onDisk(this.root, `${path}/.git`))) return null;
    const isSecret = (inner: GitPath) => this.deps.isSecret(`${path}/${inner}`);
    const scanner =
      this.#nested.get(path) ?? new Scanner(join(this.root, displayPath(path)), { ...this.deps, isSecret });
    this.#nested.set(path, scanner);
    return scanner.scan(env);
  }
}
