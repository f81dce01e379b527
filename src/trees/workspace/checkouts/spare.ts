import { createHash } from "node:crypto";
import { mkdirSync, renameSync, rmdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import type { Environment } from "../../../contract/caller.ts";
import { newId } from "../../../store/ids.ts";
import type { Context } from "../context.ts";
import { Git, thorough, withoutHooks } from "../git/git.ts";
import { readIfPresent, requireLayout } from "../git/layout.ts";
import { treeChanges } from "../git/objects.ts";
import { withPrivateIndex } from "../git/trees.ts";
import type { WorktreeRecord } from "../inventory.ts";
import { move } from "../reclaiming/set-aside.ts";
import { repoSettingsOf } from "../settings.ts";
import { commonDirOf, fillCheckout, removeFolder, writtenAt } from "./checkout.ts";

// A spare is a folder of files and an index beside it. Git does not know it, so a task that takes it is registered,
// and has its hooks run, exactly as any other.

const slowCheckoutMs = 1000;
/** The task that asked for a new spare gets the disk first, to finish its checkout and start its provider. */
const headStartMs = 2000;

function sparesOf(context: Context, { repository }: WorktreeRecord, ...phases: ("creating" | "present")[]) {
  return context.inventory
    .inPhase(...phases)
    .filter((other) => other.kind === "spare" && other.repository === repository);
}

/** A digest of the settings that decide what a checkout writes. Null for a sparse one, which gets no spare. */
async function recipeOf(git: Git, commonDir: string): Promise<string | null> {
  const settings = (await git.ask(["config", "--get-regexp", "^(core|filter|lfs)\\."])) ?? "";
  if (/^core\.sparsecheckout true/m.test(settings)) return null;
  const { HOME = "/", XDG_CONFIG_HOME = join(HOME, ".config"), GIT_LFS_SKIP_SMUDGE } = git.env;
  const named = /^core\.attributesfile (.*)/m.exec(settings)?.[1]?.replace(/^~/, HOME);
  const attributes = [join(commonDir, "info/attributes"), named ?? join(XDG_CONFIG_HOME, "git/attributes")];
  return createHash("sha256")
    .update(JSON.stringify([settings, attributes.map(readIfPresent), GIT_LFS_SKIP_SMUDGE]))
    .digest("hex");
}

export async function dropSpare(context: Context, spare: WorktreeRecord): Promise<void> {
  context.inventory.update(spare.id, { phase: "creating" });
  await removeFolder(spare.path, `${spare.path}.index`, `${spare.path}.index.lock`);
  context.inventory.remove(spare.id);
}

/**
 * Gives a registered, empty checkout its files: the repository's spare if it has one that fits, or else new ones.
 * `wantsSpare` says whether the next task should find one.
 */
export async function fillFromSpare(context: Context, worktree: WorktreeRecord, commit: string, env: Environment) {
  const setting = repoSettingsOf(context.settings(), worktree).retention?.spare;
  const [spare] = sparesOf(context, worktree, "present");
  const claimedAt = spare && (await claim(context, spare, worktree, commit, env));
  const startedAt = performance.now();
  const checkedOutAt = claimedAt ?? (await fillCheckout(worktree.path, env));
  return { checkedOutAt, wantsSpare: setting ?? (!!claimedAt || performance.now() - startedAt > slowCheckoutMs) };
}

async function claim(
  context: Context,
  spare: WorktreeRecord,
  { path }: WorktreeRecord,
  commit: string,
  env: Environment,
) {
  // From here on no other task can have it, and a crash drops it.
  context.inventory.update(spare.id, { phase: "creating" });
  try {
    const { gitDir, commonDir } = requireLayout(path);
    const git = Git.at(path, env).with({ config: [...thorough, withoutHooks] });
    const built = `${spare.head}`;
    const [recipe, changes] = await Promise.all([
      recipeOf(Git.at(path, env), commonDir),
      treeChanges(git, built, commit).catch(() => null),
    ]);
    if (recipe !== spare.recipe || !changes || changes.keys().some((name) => name.endsWith(".gitattributes"))) return;

    const index = `${spare.path}.index`;
    const there = withPrivateIndex(git.in(spare.path), index).with({
      env: { GIT_DIR: gitDir, GIT_WORK_TREE: spare.path },
    });
    const update = ["read-tree", "-m", "-u", "--no-recurse-submodules", built, commit];
    if (changes.size > 0 && (await there.attempt(update)).code !== 0) return;
    const status = await there.attempt(["status", "--porcelain", "--ignored", "--untracked-files=normal"]);
    if (status.code !== 0 || status.stdout.length > 0) return;
    const checkedOutAt = writtenAt(index);
    await move(Buffer.from(index), Buffer.from(join(gitDir, "index")));
    renameSync(join(path, ".git"), join(spare.path, ".git"));
    rmdirSync(path);
    renameSync(spare.path, path);
    return checkedOutAt;
  } finally {
    await dropSpare(context, spare);
  }
}

/** Makes a spare at the commit that `model` started from, unless its repository has one. */
export async function buildSpare(context: Context, model: WorktreeRecord, env: Environment, signal: AbortSignal) {
  if (sparesOf(context, model, "creating", "present").length > 0) return;
  const { repository, repositoryPath, commonDir, source, head } = model;
  const path = join(dirname(model.path), `.spare-${newId()}`);
  const spare = context.inventory.add({
    ...{ repository, repositoryPath, commonDir, source, head, path, slug: ".spare", kind: "spare", phase: "creating" },
    ...{ branch: null, parent: null, baseRef: null, baseCommit: null, copies: {} },
  });
  try {
    const recipe = await recipeOf(Git.at(model.path, env), commonDirOf(spare));
    if (!recipe) return await dropSpare(context, spare);
    mkdirSync(path);
    await setTimeout(headStartMs, null, { signal });
    const located = Git.at(path, env).with({ env: { GIT_DIR: commonDirOf(spare), GIT_WORK_TREE: path } });
    const git = withPrivateIndex(located, `${path}.index`);
    await git.run(["read-tree", "--reset", "-u", "--no-recurse-submodules", `${head}`], { signal });
    // Git reads again every file that is as new as the index, to the second, until the index is written later.
    await setTimeout(1100, null, { signal });
    await git.run(["update-index", "--refresh", "--force-write-index"], { signal });
    context.inventory.update(spare.id, { phase: "present", recipe }, "spare ready");
  } catch (error) {
    if (signal.aborted) return;
    await dropSpare(context, spare);
    throw error;
  }
}
