import type { Environment } from "../../../contract/caller.ts";
import { BridgeError } from "../../../contract/errors.ts";
import type { WorktreeId } from "../../../contract/ids.ts";
import type { Committed } from "../../../contract/workspace.ts";
import { ignoredAmong } from "../checkouts/includes.ts";
import { type Context, exclusively } from "../context.ts";
import { applyChange, dropChange } from "../files/change.ts";
import { isConflicted, isCopy, isNested, type Look, lookAt, workOf } from "../files/look.ts";
import { Git, pathsFromInput } from "../git/git.ts";
import { requireLayout } from "../git/layout.ts";
import { operationIn } from "../git/operations.ts";
import { type GitPath, joinRecords, namePaths, onDisk } from "../git/paths.ts";
import { observe } from "../inventory.ts";
import { comparePaths } from "../stamps/compare.ts";
import { readContent } from "../stamps/contents.ts";
import { type DirtyPath, sameIndex } from "../stamps/dirty-state.ts";

const whyLeftOut =
  "Changes inside a submodule or another repository, and files marked assume-unchanged, need git itself.";

/** Commits every change with `git commit`, so that the user's hooks, identity and signing apply. */
export function commit(
  context: Context,
  id: WorktreeId,
  o: { message: string; env: Environment; signal?: AbortSignal },
): Promise<Committed> {
  return exclusively(context, id, async (worktree) => {
    const look = await lookAt(context, worktree, o.env);
    const git = Git.at(worktree.path, o.env);
    const operation = operationIn(requireLayout(worktree.path).gitDir);
    if (operation && operation !== "merge") {
      throw new BridgeError("refused", `A ${operation} is in progress in ${worktree.path}.`, "Finish it with git.");
    }
    if (workOf(look).length === 0 && !operation) {
      throw new BridgeError("refused", "There is nothing to commit.", "See `bridge diff`.");
    }
    const unresolved = await withMarkers(look);
    if (unresolved.length > 0) {
      const message = `There are still conflict markers in ${namePaths(unresolved)}.`;
      throw new BridgeError("conflict", message, "Resolve them, or run `bridge sync --abort`.");
    }

    const copies = [...look.dirty.paths()].filter(({ path }) => isCopy(worktree, path));
    try {
      await stageWork(git, look, copies);
      if (!operation && (await git.ask(["diff", "--cached", "--quiet", "--ignore-submodules=none"])) !== null) {
        const message = `There is nothing that git would commit in ${namePaths(workOf(look).map(({ path }) => path))}.`;
        throw new BridgeError("refused", message, whyLeftOut);
      }
      await git.run(["commit", "--quiet", "--file=-"], { input: o.message, signal: o.signal });
    } catch (error) {
      await putIndexBack(context, look).catch((err) => context.log.warn({ err }, "bridge: changes were left staged"));
      throw error;
    }

    context.inventory.update(id, { conflictedSync: undefined }, "committed");
    if (worktree.conflictedSync) await dropChange(context, worktree.conflictedSync);
    const changed = copies.filter(({ path, file }) => file?.content !== worktree.copies[path]).map(({ path }) => path);
    const notices = changed.length > 0 ? [`Left out, as copies from your checkout: ${namePaths(changed)}.`] : [];
    const left = workOf(await lookAt(context, worktree, o.env)).map(({ path }) => path);
    if (left.length > 0) notices.push(`Still not committed: ${namePaths(left)}. ${whyLeftOut}`);
    return { commit: await git.text(["rev-parse", "HEAD"]), branch: observe(worktree).branch, notices };
  });
}

async function stageWork(git: Git, look: Look, copies: DirtyPath[]): Promise<void> {
  const staged = copies.filter(({ index }) => index.length > 0).map(({ path }) => `:(literal)${path}`);
  if (staged.length > 0) await git.run(["reset", "--quiet", ...pathsFromInput], { input: joinRecords(staged) });
  // A repository that is no submodule would be committed as a pointer to a commit that nobody else can get.
  const repositories = workOf(look).filter((dirty) => isNested(dirty) && dirty.index.length === 0);
  const unwanted = [...copies, ...repositories].map(({ path }) => path);
  // Git refuses to be told about an ignored path, even to leave it out.
  const ignored = new Set(await ignoredAmong(git, unwanted));
  const excluded = unwanted.filter((path) => !ignored.has(path)).map((path) => `:(exclude,literal)${path}`);
  await git.run(["add", "--all", "--sparse", ...pathsFromInput], { input: joinRecords([".", ...excluded]) });
}

/** After a commit that failed, what was staged is as it was. */
async function putIndexBack(context: Context, before: Look): Promise<void> {
  const now = await lookAt(context, before.worktree, before.git.env);
  if (now.head !== before.head) return;
  const edits = (await comparePaths(now.git, before, now))
    .filter(({ indexBefore, indexNow }) => !sameIndex(indexBefore, indexNow))
    .map(({ path, indexBefore }) => ({ path, index: indexBefore }));
  await dropChange(context, (await applyChange(context, now, { edits }, {})).id);
}

async function withMarkers(look: Look): Promise<GitPath[]> {
  const paths: GitPath[] = [];
  for (const { path } of workOf(look).filter(isConflicted)) {
    const text = (await readContent(onDisk(look.git.dir, path)))?.bytes?.toString("latin1") ?? "";
    if (/^<{7,} /m.test(text) && /^>{7,} /m.test(text)) paths.push(path);
  }
  return paths;
}
