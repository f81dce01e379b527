import type { Environment } from "../../../contract/caller.ts";
import { BridgeError } from "../../../contract/errors.ts";
import type { WorktreeId } from "../../../contract/ids.ts";
import type { Commit, Landing } from "../../../contract/workspace.ts";
import { repositoryGit } from "../checkouts/checkout.ts";
import { type Context, exclusively } from "../context.ts";
import { isCopy, lookAt, workOf } from "../files/look.ts";
import { flushed, Git } from "../git/git.ts";
import { namePaths } from "../git/paths.ts";
import { runProgram } from "../git/program.ts";
import { listCheckouts } from "../git/repository.ts";
import { commitAsUser, mergeCommits, treeOf } from "../git/trees.ts";
import type { WorktreeRecord } from "../inventory.ts";
import { remoteOf, requireBaseRef, requireOwnBranch, requireTip, shortName, tipForMerging } from "./base.ts";

/** `title` names the work in a pull request, and in a squash of several commits. */
export type LandOptions = {
  env: Environment;
  title: string;
  message?: string;
  squash?: boolean;
  pr?: boolean;
  dryRun?: boolean;
  /** Gives up on the remote. */
  signal?: AbortSignal;
};

type Work = Pick<Landing, "branch" | "base" | "commits"> & { baseRef: string; head: string; tip: string };

export function land(context: Context, id: WorktreeId, o: LandOptions): Promise<Landing> {
  return exclusively(context, id, (worktree) =>
    context.locks.run(`land ${worktree.commonDir}`, async () => {
      const git = repositoryGit(worktree, o.env).with({ config: [flushed] });
      const work = await workToLand(context, git, worktree, o.env);
      return (o.pr ? openPullRequest : mergeIntoBase)(context, git, worktree, work, o);
    }),
  );
}

async function workToLand(context: Context, git: Git, worktree: WorktreeRecord, env: Environment): Promise<Work> {
  const baseRef = requireBaseRef(worktree);
  const uncommitted = worktree.state === "reclaimed" ? [] : workOf(await lookAt(context, worktree, env));
  const branch = requireOwnBranch(worktree);
  if (uncommitted.length > 0) {
    const message = `The task has uncommitted changes: ${namePaths(uncommitted.map(({ path }) => path))}.`;
    throw new BridgeError("refused", message, `Run \`bridge commit ${worktree.slug} -m MESSAGE\` first.`);
  }
  const [head, tip] = [await requireTip(git, `refs/heads/${branch}`), await requireTip(git, baseRef)];
  const listing = await git.lines(["rev-list", "--reverse", "--no-commit-header", "--format=%H %s", head, `^${tip}`]);
  const commits = listing.map(
    (line): Commit => ({ id: line.split(" ", 1)[0] ?? "", subject: line.replace(/^\S+ ?/, "") }),
  );
  if (Object.keys(worktree.copies).length > 0 && commits.length > 0) {
    const args = ["diff-tree", "--stdin", "-r", "-c", "-z", "--name-only", "--no-commit-id", "--diff-filter=AM"];
    const touched = await git.records(args, { input: commits.map((commit) => `${commit.id}\n`).join("") });
    const leaked = [...new Set(touched)].filter((path) => isCopy(worktree, path));
    if (leaked.length > 0) {
      const message = `The task's commits hold private files that Bridge copied from your checkout: ${namePaths(leaked)}.`;
      throw new BridgeError("refused", message, "Rewrite the commits without them, or merge with git itself.");
    }
  }
  return { branch, base: shortName(baseRef), baseRef, head, tip, commits };
}

async function mergeIntoBase(
  context: Context,
  git: Git,
  worktree: WorktreeRecord,
  work: Work,
  o: LandOptions,
): Promise<Landing> {
  const { baseRef, head, tip, ...shown } = work;
  const { base, branch, commits } = shown;
  if (!baseRef.startsWith("refs/heads/")) {
    throw new BridgeError("refused", `The base, ${base}, is not a local branch.`, "Use `bridge land --pr`.");
  }
  const theirs = await tipForMerging(git, worktree, tip, head);
  const wasSquashed = theirs !== tip;
  const { tree, conflicts } = await mergeCommits(git, theirs, head);
  if (conflicts.size > 0) {
    const message = `The task conflicts with ${base} in ${namePaths([...conflicts.keys()])}.`;
    throw new BridgeError("conflict", message, `Run \`bridge sync ${worktree.slug} --merge\` and resolve it there.`);
  }
  if (commits.length === 0 && head === worktree.baseCommit) {
    throw new BridgeError("refused", "The task has no commits to land.", "See `bridge diff`.");
  }
  if (commits.length === 0 || ((o.squash || wasSquashed) && tree === (await treeOf(git, tip)))) {
    return { ...shown, landed: false, how: "already-landed" };
  }
  const how = o.squash ? "squash" : (await git.isAncestor(tip, head)) ? "fast-forward" : "merge";
  if (o.dryRun) return { ...shown, landed: false, how };

  const message = o.message ?? (o.squash ? await squashMessage(git, work, o.title) : `Merge branch '${branch}'`);
  const parents = o.squash ? [tip] : [tip, head];
  const commit = how === "fast-forward" ? head : await commitAsUser(git, tree, parents, `${message.trimEnd()}\n`);
  await fastForward(git, work, commit);
  context.inventory.update(worktree.id, { landed: { head, commit } }, "landed");
  return { ...shown, landed: true, how, commit };
}

async function squashMessage(git: Git, { commits, head }: Work, title: string): Promise<string> {
  if (commits.length === 1) return git.text(["rev-list", "-1", "--no-commit-header", "--format=%B", head]);
  return `${title}\n\n${listOf(commits)}`;
}

function listOf(commits: Commit[]): string {
  return commits.map(({ subject }) => `- ${subject}\n`).join("");
}

/** The one step that changes anything. Git refuses it if the base has moved or local edits are in the way. */
async function fastForward(git: Git, { base, baseRef }: Work, commit: string): Promise<void> {
  const checkout = (await listCheckouts(git)).find(({ branch }) => branch === base);
  const quietly = ["--quiet", "--no-write-fetch-head", "--no-recurse-submodules", "--no-tags", "--no-auto-gc"];
  const merge = ["merge", "--ff-only", "--quiet", "--no-autostash", "--no-overwrite-ignore", "--no-squash", commit];
  // Unlike update-ref, a fetch will not move a branch that some checkout is rebasing.
  const { code, stderr } = await (checkout
    ? Git.at(checkout.path, git.env).attempt(merge)
    : git.attempt(["fetch", ...quietly, ".", `${commit}:${baseRef}`]));
  if (code === 0) return;
  const where = checkout ? ` in ${checkout.path}` : "";
  throw new BridgeError(
    "refused",
    `Could not move ${base}${where}: ${stderr}`,
    "Clear what is in the way and land again.",
  );
}

async function openPullRequest(
  context: Context,
  git: Git,
  worktree: WorktreeRecord,
  work: Work,
  o: LandOptions,
): Promise<Landing> {
  const { baseRef, head, tip: _, ...shown } = work;
  const { branch, commits } = shown;
  if (commits.length === 0)
    throw new BridgeError("refused", "The task has no commits to propose.", "See `bridge diff`.");
  const target = await remoteOf(git, baseRef);
  if (!target) throw new BridgeError("refused", "Bridge cannot tell which remote to push to.", "Add one named origin.");
  const pushesTo = (await git.ask(["config", "remote.pushDefault"])) ?? target.remote;
  const landing = { ...shown, base: target.name, how: "pull-request" as const, remote: pushesTo };
  if (o.dryRun) return { ...landing, landed: false };

  const inCheckout = Git.at(worktree.state === "present" ? worktree.path : `${worktree.repositoryPath}`, o.env);
  const { signal } = o;
  const gh = async (args: string[], input?: string) => {
    const env = { ...inCheckout.env, GH_PROMPT_DISABLED: "1" };
    const { code, stdout, stderr } = await runProgram("gh", ["pr", ...args], {
      cwd: inCheckout.dir,
      env,
      input,
      signal,
    });
    if (code !== 0) throw new BridgeError("failed", `gh pr ${args[0]} failed: ${stderr}`, "See `gh auth status`.");
    return stdout.toString().trim();
  };
  // Asked first, so that nothing is pushed when gh is missing or signed out.
  const [open]: { url: string }[] = JSON.parse(
    await gh(["list", "--head", branch, "--state", "open", "--json", "url"]),
  );

  // A sync rewrites the branch, so what Bridge itself last pushed may be replaced, and nothing else.
  const ref = `refs/heads/${branch}`;
  const theirs = (await inCheckout.lines(["ls-remote", "--", pushesTo, ref], { signal }))[0]?.split("\t")[0];
  const lease = theirs && worktree.pushed?.includes(theirs) ? [`--force-with-lease=${ref}:${theirs}`] : [];
  context.inventory.update(worktree.id, { pushed: [...(lease.length > 0 ? [`${theirs}`] : []), head] });
  await inCheckout.run(["push", "--quiet", ...lease, "--", pushesTo, `${head}:${ref}`], { signal });
  if (open) return { ...landing, landed: true, url: open.url };

  const [title = "", ...body] = (o.message ?? (await squashMessage(git, work, o.title))).split("\n");
  const from = pushesTo === target.remote ? branch : `${await ownerOf(git, pushesTo)}:${branch}`;
  const flags = ["--head", from, "--base", target.name, "--title", title, "--body-file", "-"];
  const printed = await gh(["create", ...flags], body.join("\n").trim());
  return { ...landing, landed: true, url: printed.split("\n").at(-1) };
}

/** The account that owns a fork, which gh needs in front of the branch's name. */
async function ownerOf(git: Git, remote: string): Promise<string> {
  return (await git.text(["remote", "get-url", "--push", "--", remote])).replace(/\/$/, "").split(/[/:]/).at(-2) ?? "";
}
