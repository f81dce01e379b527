import type { Command } from "commander";
import type { LandInput } from "../../contract/files.ts";
import { count } from "../../contract/text.ts";
import type { Landing, Synced } from "../../contract/workspace.ts";
import { examples } from "../arguments.ts";
import type { Cli } from "../cli.ts";
import { short } from "../format.ts";
import { bold, dim } from "../output.ts";
import { checkLine } from "../views/status.ts";
import { showSome } from "./files.ts";

function syncLine({ outcome, base }: Synced): string {
  return {
    "up-to-date": `The task already has all of ${base}.`,
    "fast-forwarded": `Moved the task up to ${base}.`,
    rebased: `Rebased the task onto ${base}.`,
    merged: `Merged ${base} into the task.`,
    conflicted: `The task conflicts with ${base} in:`,
    aborted: "The sync is taken back.",
    "nothing-to-abort": "No sync is in progress.",
  }[outcome];
}

function landingPlan({ how, commits, branch, base, remote }: Landing): string {
  const work = `${count(commits.length, "commit")} of ${branch}`;
  if (how === "pull-request") return `This pushes ${work} to ${remote}, for a pull request against ${base}:`;
  return `This ${how === "fast-forward" ? `moves ${base} forward by ${work}` : `${how === "squash" ? "squashes" : "merges"} ${work} into ${base}`}:`;
}

export function finishCommands(program: Command, cli: Cli): void {
  const { api, out } = cli;
  program
    .command("check <session>")
    .description("run the repository's check in the task's worktree")
    .action(async (session: string) => {
      const result = await cli.withProgress((slow) => slow.files.check({ session }));
      cli.print(result, () => out.line("The check ", ...checkLine(result), "."));
      if (!result.passed) process.exitCode = 1;
    });

  program
    .command("commit <session>")
    .description("commit all of the task's changes; your hooks and signing apply")
    .requiredOption("-m, --message <text>", "the commit message")
    .action(async (session: string, { message }: { message: string }) => {
      const result = await api.files.commit({ session, message });
      for (const notice of result.notices) cli.notice(notice);
      cli.print(result, ({ commit, branch }) =>
        out.line(`Committed ${short(commit)} on ${branch ?? "a detached HEAD"}.`),
      );
    });

  program
    .command("sync <session>")
    .description("rebase the task onto its base's new commits, keeping uncommitted work")
    .option("--merge", "merge instead, and leave conflicts in the files to resolve")
    .option("--abort", "take back a sync that left conflicts")
    .action(async (session: string, options: { merge?: boolean; abort?: boolean }) => {
      const result = await cli.withProgress((slow) => slow.files.sync({ session, ...options }));
      for (const notice of result.notices) cli.notice(notice);
      cli.print(result, ({ conflicts, slug }) => {
        out.line(syncLine(result));
        if (conflicts.length === 0) return;
        showSome(
          out,
          conflicts.map((path) => [path]),
        );
        out.table([
          [dim("To have them resolved:"), `bridge send ${slug} "Resolve the conflicts"`],
          [dim("Then:"), `bridge commit ${slug} -m MESSAGE`],
          [dim("To go back instead:"), `bridge sync ${slug} --abort`],
        ]);
      });
      if (result.outcome === "conflicted") process.exitCode = 1;
    });

  program
    .command("land <session>")
    .description("merge the task's commits into its base, or open a pull request")
    .option("--squash", "as one commit")
    .option("--pr", "push the branch, and open or update a pull request with gh")
    .option("-m, --message <text>", "the message of the squash or merge commit, or the pull request's title and body")
    .option("--yes", "do not ask")
    .addHelpText("after", examples('bridge land last --squash -m "Fix the login test"', "bridge land last --pr"))
    .action(async (reference: string, { yes, ...options }: Omit<LandInput, "session"> & { yes?: boolean }) => {
      // `last` may come to mean another task while the question waits.
      const { session } = await api.conversation.log({ session: reference, limit: 1 });
      let landing = await api.files.land({ session, ...options, dryRun: true });
      if (landing.how !== "already-landed") {
        cli.notice(landingPlan(landing));
        showSome(
          cli.err,
          landing.commits.map(({ id, subject }) => [dim(short(id)), subject]),
        );
        await cli.confirm(options.pr ? "Push them?" : "Land them?", { yes });
        landing = await api.files.land({ session, ...options });
      }
      cli.print(landing, ({ url, base, commit }) => {
        out.line(url ?? (commit ? `Landed. ${base} is at ${short(commit)}.` : `${base} already has this work.`));
      });
    });

  program
    .command("trust")
    .description("show the commands in this repository's bridge.toml, and allow exactly those to run")
    .option("--repo <dir>", "the repository (default: the one you are in)")
    .option("--show", "only show them")
    .action(async ({ repo, show }: { repo?: string; show?: boolean }) => {
      const shown = await api.files.trust({ repo });
      cli.print(show ? shown : await api.files.trust({ repo, accept: shown.commands }), ({ file, commands }) => {
        if (commands.length === 0) return out.line(`There is no setup, check or teardown in ${file ?? "bridge.toml"}.`);
        for (const { name, command, trusted } of commands) {
          out.line(bold(name.padEnd(10)), command, trusted ? "" : dim("  (not trusted)"));
        }
        if (!show) out.line("These are trusted. Any change to their text needs `bridge trust` again.");
      });
    });
}
