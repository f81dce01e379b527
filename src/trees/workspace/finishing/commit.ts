import type { Environment } from "../../../contract/caller.ts";
import { BridgeError } from "../../../contract/errors.ts";
import type { WorktreeId } from "../../../contract/ids.ts";
import type { Committed } from "../../../contract/workspace.ts";
import { ignoredAmong } from "../checkouts/includes.ts";
import { type Context, exclusively } from "../context.ts";
import { dropChange } from "../files/change.ts";
import { isConflicted, isCopy, type Look, lookAt, workOf } from "../files/look.ts";
import { Git } from "../git/git.ts";
import { requireLayout } from "../git/layout.ts";
import { operationIn } from "../git/operations.ts";
import { type GitPath, joinRecords, namePaths, onDisk } from "../git/paths.ts";
import { observe } from "../inventory.ts";
import { readContent } from "../stamps/contents.ts";

const fromInput = ["--pathspec-from-file=-", "--pathspec-file-nul"];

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
    const staged = copies.filter(({ index }) => index.length > 0).map(({ path }) => `:(literal)${path}`);
    if (staged.length > 0) await git.run(["reset", "--quiet", ...fromInput], { input: joinRecords(staged) });
    // Git refuses to be told about an ignored path, even to leave it out.
    const ignored = new Set(
      await ignoredAmong(
        git,
        copies.map(({ path }) => path),
      ),
    );
    const excluded = copies.filter(({ path }) => !ignored.has(path)).map(({ path }) => `:(exclude,literal)${path}`);
    await git.run(["add", "--all", ...fromInput], { input: joinRecords([".", ...excluded]) });
    await git.run(["commit", "--quiet", "--file=-"], { input: o.message, signal: o.signal });

    context.inventory.update(id, { conflictedSync: undefined }, "committed");
    if (worktree.conflictedSync) await dropChange(context, worktree.conflictedSync);
    const changed = copies.filter(({ path, file }) => file?.content !== worktree.copies[path]).map(({ path }) => path);
    const notices = changed.length > 0 ? [`Left out, as copies from your checkout: ${namePaths(changed)}.`] : [];
    return { commit: await git.text(["rev-parse", "HEAD"]), branch: observe(worktree).branch, notices };
  });
}

async function withMarkers(look: Look): Promise<GitPath[]> {
  const paths: GitPath[] = [];
  for (const { path } of workOf(look).filter(isConflicted)) {
    const text = (await readContent(onDisk(look.git.dir, path)))?.bytes?.toString("latin1") ?? "";
    if (/^<{7,} /m.test(text) && /^>{7,} /m.test(text)) paths.push(path);
  }
  return paths;
}
