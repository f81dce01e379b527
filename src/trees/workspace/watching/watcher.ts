import type { FSWatcher } from "node:fs";
import { join } from "node:path";
import { systemCodeOf } from "../../../contract/errors.ts";
import { forEachPaced } from "../../../system/pace.ts";
import { childOf, listFolder, statInside } from "../files/disk.ts";
import type { Git } from "../git/git.ts";
import { GitHelper } from "../git/helper.ts";
import type { IndexListing } from "../git/index-listing.ts";
import { type Layout, readIfPresent } from "../git/layout.ts";
import { ancestorsOf, type GitPath, onDisk, parentOf, quotePath, statOf } from "../git/paths.ts";
import type { FileEvents } from "./events.ts";
import { historySignature, ruleFiles, rulesSignature } from "./rules.ts";

/** Past this many paths, one `git status` is quicker than looking at each. */
const maxTouched = 2000;

/** Watches the folders of one checkout that git looks into, and tells which paths may have changed. */
export class Watcher {
  /** Folders with a `.git` of their own, which are left to their own watchers. */
  readonly nested = new Set<GitPath>();
  readonly #watches = new Map<GitPath, FSWatcher>();
  readonly #ignoredFolders = new Set<GitPath>();
  #touched = new Set<GitPath>();
  #ruleFiles: string[] = [];
  #rules: string | null = null;
  #history: string | null = null;
  #helpers: { ignore?: GitHelper; hash?: GitHelper } = {};
  #isClosed = false;

  constructor(
    private readonly root: string,
    private readonly events: FileEvents,
  ) {}

  /**
   * The paths that may have changed since the last call, or null if only a full scan can tell. Either way, whatever
   * changes from now on is in the next answer.
   */
  async take(git: Git, layout: Layout, readIndex: () => Promise<IndexListing>): Promise<Set<GitPath> | null> {
    if (this.#isClosed) return null;
    try {
      await this.events.barrier();
      return await this.#sortOut(git, layout, readIndex);
    } catch (error) {
      this.#rules = null;
      if (["ENOSPC", "EMFILE", "EACCES"].includes(systemCodeOf(error) ?? "")) await this.close();
      return null;
    }
  }

  async isIgnored(git: Git, path: GitPath): Promise<boolean> {
    const args = ["check-ignore", "--stdin", "-z", "--no-index", "--verbose", "--non-matching"];
    this.#helpers.ignore ??= this.#start(git, args, { separator: "\0", fields: 4 });
    const [, , pattern] = await this.#helpers.ignore.ask(`./${path}\0`);
    return !!pattern && !pattern.startsWith("!");
  }

  /** The id that a regular file would get if it were added. */
  async blobId(git: Git, path: GitPath): Promise<string | undefined> {
    this.#helpers.hash ??= this.#start(git, ["hash-object", "--stdin-paths"], { separator: "\n", fields: 1 });
    return (await this.#helpers.hash.ask(`${quotePath(path)}\n`))[0];
  }

  /** They start again when they are next needed, and read the rules afresh. */
  async #endHelpers(): Promise<void> {
    const helpers = Object.values(this.#helpers);
    this.#helpers = {};
    await Promise.all(helpers.map((helper) => helper.end()));
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    const watches = [...this.#watches.values()];
    this.#watches.clear();
    await Promise.all([this.events.unwatch(watches), this.#endHelpers()]);
  }

  #start(...parameters: ConstructorParameters<typeof GitHelper>): GitHelper {
    if (this.#isClosed) throw new Error("the watcher is closed");
    return new GitHelper(...parameters);
  }

  async #sortOut(git: Git, layout: Layout, readIndex: () => Promise<IndexListing>): Promise<Set<GitPath> | null> {
    const touched = this.#touched;
    this.#touched = new Set();
    const head = readIfPresent(join(layout.gitDir, "HEAD")) ?? "";
    const history = historySignature(layout, head);
    const hasMoved = !history || history !== this.#history;
    this.#history = history;

    // The branch counts among the rules, because a config file can be included for one branch.
    const rest = `${this.events.epoch} ${statOf(this.root)?.ino} ${layout.gitDir} ${head.startsWith("ref:") && head}`;
    const signature = () => rulesSignature(this.#ruleFiles, git.env)?.concat(rest) ?? null;
    const stale = new Set<GitPath>();
    if (!this.#rules || this.#rules !== signature() || touched.size > maxTouched) {
      const { files, ignoresCase } = await ruleFiles(git, layout);
      if (ignoresCase) return this.close().then(() => null);
      this.#ruleFiles = files;
      this.#rules = signature();
      stale.add("");
    }
    for (const folder of this.nested) if (!statOf(onDisk(this.root, `${folder}/.git`))) stale.add(folder);
    let attributesChanged = false;
    for (const path of stale.has("") ? [] : touched) {
      const name = path.slice(path.lastIndexOf("/") + 1);
      if (name === ".gitattributes") attributesChanged = true;
      if (name === ".gitignore" || name === ".git") stale.add(parentOf(path));
      else if (this.#watches.has(path) || this.nested.has(path)) stale.add(path);
      else if (statInside(this.root, path)?.isDirectory() && !(await this.#skips(git, await readIndex(), path)))
        stale.add(path);
    }
    if (stale.size === 0 && !hasMoved && !attributesChanged) return touched;

    await this.#endHelpers();
    const index = await readIndex();
    for (const folder of this.#ignoredFolders) if (index.hasFilesUnder(folder)) stale.add(folder);
    if (stale.size > 0) await this.#cover(git, index, stale);
    return null;
  }

  async #skips(git: Git, index: IndexListing, folder: GitPath): Promise<boolean> {
    const mayHoldWork = index.hasFilesUnder(folder) || index.entriesOf(folder).length > 0;
    if (mayHoldWork || !(await this.isIgnored(git, folder))) return false;
    this.#ignoredFolders.add(folder);
    return true;
  }

  /** Watches the `stale` folders and all below them afresh. Each is watched before it is listed. */
  async #cover(git: Git, index: IndexListing, stale: Set<GitPath>): Promise<void> {
    const isBelowStale = (path: GitPath) => path !== "" && ["", ...ancestorsOf(path)].some((above) => stale.has(above));
    const old: FSWatcher[] = [];
    await forEachPaced([...this.#watches.keys(), ...this.nested, ...this.#ignoredFolders], (folder) => {
      if (!stale.has(folder) && !isBelowStale(folder)) return;
      const watch = this.#watches.get(folder);
      if (watch) old.push(watch);
      for (const known of [this.#watches, this.nested, this.#ignoredFolders]) known.delete(folder);
    });
    const folders = [...stale].filter(
      (folder) => !isBelowStale(folder) && statInside(this.root, folder)?.isDirectory(),
    );
    try {
      await forEachPaced(folders, async (folder) => {
        if (this.#isClosed || (folder && (await this.#skips(git, index, folder)))) return;
        for (const inner of this.#watch(folder)) folders.push(inner);
      });
    } finally {
      // Closed last, a watch that was also opened again never leaves the kernel.
      await this.events.unwatch(old);
    }
  }

  /** Returns the folders inside. */
  #watch(folder: GitPath): GitPath[] {
    if (this.#isClosed) return [];
    try {
      const watch = this.events.watch(onDisk(this.root, folder), (name) => {
        if (this.#touched.size <= maxTouched && (folder || name !== ".git")) this.#touched.add(childOf(folder, name));
      });
      this.#watches.set(folder, watch);
      const entries = listFolder(this.root, folder);
      if (!folder || entries.every(({ name }) => name !== ".git")) {
        return entries.filter(({ name, isFolder }) => isFolder && name !== ".git").map(({ path }) => path);
      }
      watch.close();
      this.#watches.delete(folder);
      this.nested.add(folder);
    } catch (error) {
      // It went meanwhile, which its parent's watch reports.
      if (!["ENOENT", "ENOTDIR"].includes(systemCodeOf(error) ?? "")) throw error;
    }
    return [];
  }
}
