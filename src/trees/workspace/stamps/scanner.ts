import { join } from "node:path";
import type { Environment } from "../../../contract/caller.ts";
import type { Stamp } from "../../../contract/stamps.ts";
import { forEachPaced } from "../../../system/pace.ts";
import { statInside } from "../files/disk.ts";
import { Git, thorough } from "../git/git.ts";
import { gitlinkMode, type IndexEntry, IndexListing, indexSignature } from "../git/index-listing.ts";
import { type Layout, requireLayout } from "../git/layout.ts";
import { blobIds, linkMode } from "../git/objects.ts";
import { ancestorsOf, displayPath, type GitPath, onDisk, signatureOf, statOf } from "../git/paths.ts";
import { type Difference, readStatus, type Status } from "../git/status.ts";
import type { FileEvents } from "../watching/events.ts";
import { differencesAmong } from "../watching/touched.ts";
import { Watcher } from "../watching/watcher.ts";
import { hasSettled, isBlob, readContent } from "./contents.ts";
import { type DirtyPath, DirtyState, type FileState, intentToAdd, sameFile, sameIndex } from "./dirty-state.ts";
import type { FileStates } from "./file-states.ts";

/** One look at a checkout. */
export type Scan = { head: string | null; dirty: DirtyState; index: IndexListing };

export type ScannerDeps = {
  fileStates: FileStates;
  events: FileEvents;
  /** Files too big to store, by signature. It outlives the scanner, so an idle spell costs no second reading. */
  largeFiles: Map<string, FileState>;
  /** Files whose bytes must never be stored. */
  isSecret: (path: GitPath) => boolean;
  signal: AbortSignal;
};

const maxAttempts = 4;
const maxLargeFiles = 10_000;

export function stampOf({ head, dirty }: Scan): Stamp {
  return { head, dirty: dirty.digest };
}

export function indexLines(entries: IndexEntry[]): string[] {
  return entries.map(({ mode, oid, stage }) => `${mode} ${oid} ${stage}`);
}

/** What the last scan found, as long as a watcher can tell what has changed since. */
type Known = { scan: Scan; differences: Map<GitPath, Difference>; nested: Map<GitPath, string> };

function nestedContent({ head, dirty }: Scan): string {
  return `${head}:${dirty.digest}`;
}

/** Finds one checkout's dirty state. It only reads the repository. Calls must not overlap. */
export class Scanner {
  #dirty = DirtyState.clean;
  #index?: { signature: string; listing: Promise<IndexListing> };
  #hashed = new Map<GitPath, { signature: string; file: FileState }>();
  /** For files that git does not compare: the signature at which each was found equal to its index entry. */
  readonly #unedited = new Map<GitPath, string>();
  #day = 0;
  readonly #nested = new Map<GitPath, Scanner>();
  #watcher?: Watcher | null;
  #known?: Known;
  #caller?: { env: Environment; git: Git };

  constructor(
    readonly root: string,
    private readonly deps: ScannerDeps,
  ) {}

  /** Unless `full`, a watcher narrows the paths that are looked at. The answer is the same either way. */
  async scan(env: Environment, full: boolean, layout = requireLayout(this.root)): Promise<Scan> {
    if (this.#caller?.env !== env) this.#caller = { env, git: Git.at(this.root, env).with({ config: thorough }) };
    const { git } = this.#caller;
    const { events, fileStates, signal } = this.deps;
    signal.throwIfAborted();
    const isSameDay = this.#day === fileStates.day;
    if (!isSameDay) this.#hashed = new Map();
    this.#day = fileStates.day;
    if (!full && this.#watcher === undefined) {
      this.#watcher = events.canWatch(this.root) ? new Watcher(this.root, events) : null;
    }
    const known = this.#known;
    this.#known = undefined;
    const touched = await this.#watcher?.take(git, layout, () => this.#readIndex(git, layout));
    const narrowed =
      !full && isSameDay && known && touched && (await this.#scanTouched(git, known, touched).catch(() => null));
    return narrowed || this.#scanAll(git, layout, full);
  }

  async close(): Promise<void> {
    await Promise.all([this.#watcher, ...this.#nested.values()].map((part) => part?.close()));
  }

  async #scanTouched(git: Git, known: Known, touched: Set<GitPath>): Promise<Scan | null> {
    const { scan, differences: before, nested } = known;
    for (const [path, content] of nested) {
      if ((await this.#scanNested(path, git.env, false)) !== content) return null;
    }
    const watcher = this.#watcher;
    const differences = watcher && (await differencesAmong(touched, { git, watcher, index: scan.index, before }));
    if (!differences) return null;
    for (const [path, difference] of differences) {
      if (difference) before.set(path, difference);
      else before.delete(path);
    }
    await this.#record(differences, scan.index, nested);
    this.#known = { ...known, scan: { ...scan, dirty: this.#dirty } };
    return this.#known.scan;
  }

  async #scanAll(git: Git, layout: Layout, full: boolean): Promise<Scan> {
    const { status, index } = await this.#askGit(git, layout);
    const { head, differences } = status;
    const { readsRulesFromIndex } = await this.#addHiddenEdits(git, index, differences);

    const nested = new Map<GitPath, string>();
    const candidates = new Set([...index.gitlinks.map(({ path }) => path), ...status.repositories]);
    await forEachPaced(candidates, async (path) => {
      const content = await this.#scanNested(path, git.env, full);
      if (content) nested.set(path, content);
      // Git says nothing of edits inside a submodule, nor of any move of one that is marked assume-unchanged.
      const unchanged = `${index.entriesOf(path)[0]?.oid}:${DirtyState.clean.digest}`;
      if (content && content !== unchanged && !differences.has(path)) {
        differences.set(path, { present: true, staged: false });
      }
    });
    for (const [path, scanner] of this.#nested)
      if (!nested.has(path) && this.#nested.delete(path)) await scanner.close();

    const cleaned = new Map<GitPath, null>();
    await forEachPaced(this.#dirty.paths(), ({ path }) => differences.has(path) || cleaned.set(path, null));
    await this.#record([...cleaned, ...differences], index, nested);
    const scan = { head, dirty: this.#dirty, index };
    const isCovered = this.#watcher && [...this.#watcher.nested].every((path) => nested.has(path));
    if (isCovered && !readsRulesFromIndex) this.#known = { scan, differences, nested };
    return scan;
  }

  /** Brings the dirty state up to date for these paths. A null difference is a clean path. */
  async #record(differences: Iterable<[GitPath, Difference | null]>, index: IndexListing, nested: Known["nested"]) {
    const changes = new Map<GitPath, DirtyPath | null>();
    await forEachPaced(differences, async ([path, difference]) => {
      const content = nested.get(path);
      const file = !difference?.present ? null : content ? { mode: gitlinkMode, content } : await this.#fileAt(path);
      const lines = difference?.intentToAdd ? [intentToAdd] : indexLines(index.entriesOf(path));
      const before = this.#dirty.get(path);
      // Clean, or an untracked file that went while it was being looked at.
      if (!difference || (!file && lines.length === 0 && !difference.staged)) {
        if (before) changes.set(path, null);
        this.#hashed.delete(path);
      } else if (!before || !sameFile(before.file, file) || !sameIndex(before.index, lines)) {
        changes.set(path, { path, file, index: lines });
      }
    });
    this.#dirty = await this.#dirty.with(changes);
  }

  async #readIndex(git: Git, layout: Layout): Promise<IndexListing> {
    const signature = indexSignature(layout);
    if (this.#index?.signature !== signature)
      this.#index = { signature, listing: IndexListing.read(git, this.deps.signal) };
    return this.#index.listing.catch((error) => {
      this.#index = undefined;
      throw error;
    });
  }

  /** The status and the index listing of one and the same index. */
  async #askGit(git: Git, layout: Layout): Promise<{ status: Status; index: IndexListing }> {
    for (let attempt = 0; attempt < maxAttempts; attempt++) {
      const signature = indexSignature(layout);
      const [status, index] = await Promise.all([
        readStatus(git, { signal: this.deps.signal }),
        this.#readIndex(git, layout),
      ]);
      if (signature === indexSignature(layout)) return { status, index };
    }
    throw new Error("the index kept changing");
  }

  /** Adds what `git status` hides: edits to assume-unchanged and skip-worktree files. */
  async #addHiddenEdits(git: Git, index: IndexListing, differences: Map<GitPath, Difference>) {
    let readsRulesFromIndex = false;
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
      const isReachable = ancestorsOf(path).every(isFolder);
      const stats = isReachable ? statOf(onDisk(this.root, path)) : undefined;
      if (isReachable && !stats && path.endsWith(".gitignore")) readsRulesFromIndex = true;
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
    return { readsRulesFromIndex };
  }

  /** What is at `path` now. A file is hashed, and its bytes are stored, only when it has changed. */
  async #fileAt(path: GitPath): Promise<FileState | null> {
    const location = onDisk(this.root, path);
    const stats = statOf(location);
    if (!stats) return null;
    const signature = signatureOf(stats);
    const known = this.#hashed.get(path);
    if (known?.signature === signature) return known.file;
    const { largeFiles } = this.deps;
    const large = largeFiles.get(signature);
    if (large) return large;
    const settled = hasSettled(stats);
    const found = await readContent(location, this.deps.signal);
    if (!found) return null;
    const file = { mode: found.mode, content: found.content };
    if (found.bytes && !this.deps.isSecret(path)) await this.deps.fileStates.keep(found.content, found.bytes);
    if (settled) this.#hashed.set(path, { signature, file });
    if (largeFiles.size >= maxLargeFiles) largeFiles.clear();
    if (settled && !found.bytes) largeFiles.set(signature, file);
    return file;
  }

  async #scanNested(path: GitPath, env: Environment, full: boolean): Promise<string | null> {
    if (!statInside(this.root, `${path}/.git`)) return null;
    const isSecret = (inner: GitPath) => this.deps.isSecret(`${path}/${inner}`);
    const scanner =
      this.#nested.get(path) ?? new Scanner(join(this.root, displayPath(path)), { ...this.deps, isSecret });
    this.#nested.set(path, scanner);
    return nestedContent(await scanner.scan(env, full));
  }
}
