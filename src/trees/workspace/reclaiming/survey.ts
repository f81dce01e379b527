import { utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import picomatch from "picomatch";
import { newId } from "../../../store/ids.ts";
import { forEachPaced } from "../../../system/pace.ts";
import { systemEnvironment } from "../checkouts/checkout.ts";
import { fileAt } from "../files/change.ts";
import { childOf, listFolder } from "../files/disk.ts";
import type { Git } from "../git/git.ts";
import { gitlinkMode, IndexListing } from "../git/index-listing.ts";
import { layoutOf } from "../git/layout.ts";
import {
  ancestorsOf,
  displayPath,
  type GitPath,
  isInside,
  onDisk,
  parentOf,
  splitRecords,
  statOf,
} from "../git/paths.ts";
import { runProgram } from "../git/program.ts";
import { type Entries, writeFiles } from "../git/trees.ts";
import { sameFile } from "../stamps/dirty-state.ts";

/** What a checkout holds that no checkout of its commit would bring back, read from the file system itself. */
export type Survey = {
  /** Whole folders or single files, to be moved out of the way. */
  aside: GitPath[];
  asideBytes: number;
  /** Repositories inside that are not submodules. */
  repositories: GitPath[];
};

export type SurveyPlan = {
  git: Git;
  index: IndexListing;
  gitDir: string;
  scratch: string;
  /** Uncommitted files that are saved elsewhere, as git would store them. */
  saved: Entries;
  /** Nested repositories that have uncommitted changes. */
  dirtyNested: Set<GitPath>;
  /** Tracked files that are no newer than this are still as git wrote them. */
  checkedOutAt: number;
  rebuildable: string[];
  isUnchangedCopy: (path: GitPath) => Promise<boolean>;
};

const rebuildableNames = new Set([
  ...["node_modules", ".venv", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox"],
  ...[".gradle", ".next", ".nuxt", ".svelte-kit", ".turbo", ".parcel-cache"],
]);

/** An everyday word: inside another ignored folder, as in data/target, it is likelier data than a build's output. */
const rebuildableBesideSources = "target";

/** Runs `find` in `root` and returns paths inside it. */
export async function findIn(root: string, starts: string[], tests: string[]): Promise<GitPath[]> {
  const args = [...starts.map((start) => `./${start}`), ...tests, "-print0"];
  const { code, stdout, stderr } = await runProgram("find", args, { cwd: root, env: systemEnvironment });
  if (code !== 0) throw new Error(stderr);
  return [...splitRecords(stdout)].map((path) => path.replace(/^\.\/+/, ""));
}

/** A pattern without a slash inside matches at any depth, as in .gitignore. */
function matcherOf(patterns: string[]): (path: GitPath) => boolean {
  const globs = patterns.map((pattern) => pattern.replace(/\/+$/, "")).filter((glob) => !/^(!|\/?$)/.test(glob));
  const matches = picomatch(
    globs.map((glob) => (glob.includes("/") ? glob.replace(/^\.?\//, "") : `**/${glob}`)),
    { dot: true },
  );
  return (path) => matches(displayPath(path));
}

export async function survey(plan: SurveyPlan): Promise<Survey> {
  const root = plan.git.dir;
  const found: Survey = { aside: [], asideBytes: 0, repositories: [] };
  const rebuilt: GitPath[] = [];
  const isListed = matcherOf(plan.rebuildable);
  const savedFolders = new Set([...plan.saved.keys()].flatMap(ancestorsOf));
  const marker = join(plan.scratch, newId());
  writeFileSync(marker, "");
  utimesSync(marker, plan.checkedOutAt / 1000, plan.checkedOutAt / 1000);

  /** Sorts out something that git does not track. True if all of it is to be set aside. */
  async function isAllAside(path: GitPath, isFolder: boolean, isBesideSources = false): Promise<boolean> {
    const name = path.slice(path.lastIndexOf("/") + 1);
    const isOutput = rebuildableNames.has(name) || (isBesideSources && name === rebuildableBesideSources);
    if (isListed(path) || (isFolder && isOutput)) {
      if (isFolder) rebuilt.push(path);
      return false;
    }
    if (!isFolder) {
      if (await plan.isUnchangedCopy(path)) return false;
      found.asideBytes += Number(statOf(onDisk(root, path))?.size ?? 0);
      return true;
    }
    const children = listFolder(root, path);
    if (children.some(({ name }) => name === ".git")) {
      found.repositories.push(path);
      return true;
    }
    const whole: GitPath[] = [];
    await forEachPaced(children, async (child) => {
      if (await isAllAside(child.path, child.isFolder)) whole.push(child.path);
    });
    if (whole.length < children.length) for (const child of whole) found.aside.push(child);
    return whole.length === children.length;
  }

  /** The checkout itself, or the submodule at `prefix`. */
  async function surveyRepository(git: Git, index: IndexListing, prefix: GitPath, saved: Entries): Promise<void> {
    const submodules = new Set(index.gitlinks.map(({ path }) => path));
    const tracked = new Set<GitPath>();
    await forEachPaced(index.paths(), (path) => tracked.add(path));
    const folders = [""];
    const others: { path: GitPath; isFolder: boolean }[] = [];
    await forEachPaced(folders, (folder) => {
      for (const entry of listFolder(git.dir, folder)) {
        const { path, isFolder } = entry;
        if (path === ".git" || (!isFolder && (saved.has(path) ? saved.get(path) : tracked.has(path)))) continue;
        const holdsFiles = isFolder && (index.hasFilesUnder(path) || (!prefix && savedFolders.has(path)));
        if (holdsFiles) folders.push(path);
        else others.push(entry);
      }
    });
    await forEachPaced(others, async (entry) => {
      const path = childOf(prefix, entry.path);
      if (/(^|\/)\.git$/.test(path)) {
        found.repositories.push(parentOf(path));
        found.aside.push(path);
        return;
      }
      const folder = join(root, displayPath(path));
      const layout = entry.isFolder && submodules.has(entry.path) ? layoutOf(folder) : null;
      if (layout && isInside(layout.gitDir, plan.gitDir) && !plan.dirtyNested.has(path)) {
        const inner = git.in(folder);
        await surveyRepository(inner, await IndexListing.read(inner), path, new Map());
      } else if (await isAllAside(path, entry.isFolder, true)) found.aside.push(path);
    });
    for (const path of await hiddenDifferences(git, index, saved, marker, plan.scratch)) {
      found.aside.push(childOf(prefix, path));
    }
  }

  await surveyRepository(plan.git, plan.index, "", plan.saved);
  while (rebuilt.length > 0) {
    const starts = rebuilt.splice(0, 500).map(displayPath);
    for (const path of await findIn(root, starts, ["-name", ".git", "-prune"])) {
      if (statOf(onDisk(root, path))?.size === 0n) continue;
      found.repositories.push(parentOf(path));
      found.aside.push(parentOf(path));
    }
  }
  return found;
}

/**
 * Tracked files that git calls unchanged although a new checkout would differ: in what a filter strips, in line
 * endings, or in permissions.
 */
async function hiddenDifferences(git: Git, index: IndexListing, saved: Entries, marker: string, scratch: string) {
  const skipped = ["-name", ".git", "-prune", "-o"];
  const expected: Entries = new Map();
  await forEachPaced(await findIn(git.dir, [""], [...skipped, "!", "-type", "d", "-cnewer", marker]), (path) => {
    const entry = saved.has(path) ? saved.get(path) : index.entriesOf(path)[0];
    if (entry && entry.mode !== gitlinkMode) expected.set(path, entry);
  });
  if (expected.size === 0) return [];
  const fresh = join(scratch, newId());
  await writeFiles(git, scratch, expected, fresh);
  const differing: GitPath[] = [];
  await forEachPaced(expected.keys(), async (path) => {
    const [here, there] = [git.dir, fresh].map((dir) => statOf(onDisk(dir, path))?.mode);
    if (here !== there || !sameFile(await fileAt(git.dir, path), await fileAt(fresh, path))) differing.push(path);
  });
  return differing;
}
