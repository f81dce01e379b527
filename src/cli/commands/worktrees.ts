import { once } from "node:events";
import { constants } from "node:os";
import type { Command } from "commander";
import { BridgeError, messageOf } from "../../contract/errors.ts";
import { withoutGitVariables } from "../../contract/git-environment.ts";
import { byteSize, count } from "../../contract/text.ts";
import type { ListedWorktree, Reclamation } from "../../contract/workspace.ts";
import { examples } from "../arguments.ts";
import type { Cli } from "../cli.ts";
import { elapsed, short } from "../format.ts";
import { bold, dim, type Part, yellow } from "../output.ts";
import { showSome } from "./files.ts";

function listRow({ id, slug, kind, state, branch, bytes, usedAt, reasons }: ListedWorktree): Part[] {
  const verdict = reasons && (reasons.length > 0 ? `kept: ${reasons.join("; ")}` : "can be reclaimed");
  return [
    dim(kind === "foreign" ? "" : short(id)),
    bold(slug),
    kind,
    state === "missing" ? yellow(state) : state,
    branch ?? "",
    bytes === null ? "" : byteSize(bytes),
    usedAt ? elapsed(usedAt) : "",
    dim(verdict ?? ""),
  ];
}

function showReclamation({ out }: Cli, { reclaimed, reasons, setAside, notices }: Reclamation): void {
  out.line(reclaimed ? "The checkout is reclaimed. Its branch stays." : "The checkout is kept:");
  for (const reason of reasons) out.line(`  ${reason}`);
  if (setAside.length > 0) out.line("Set aside until it is reopened:");
  showSome(
    out,
    setAside.map((path) => [path]),
  );
  for (const notice of notices) out.line(notice);
}

/** Runs a program on this terminal, in a worktree, and exits as it does. */
async function runInside(cli: Cli, worktree: string, choose: (place: { path: string; cwd: string }) => string[]) {
  const place = await cli.withProgress((slow) => slow.worktrees.enter({ worktree }));
  for (const notice of place.notices) cli.notice(notice);
  const { spawn } = await import("node:child_process");
  const [program = "", ...args] = choose(place);
  const env = { ...withoutGitVariables(cli.env), ...place.variables, PWD: place.cwd };
  // Ctrl-C reaches the program from the terminal; it decides what happens.
  process.on("SIGINT", () => {});
  const child = spawn(program, args, { cwd: place.cwd, env, stdio: "inherit" });
  process.on("SIGTERM", () => child.kill());
  const [code, signal] = await once(child, "exit").catch((error) => {
    throw new BridgeError("failed", `Could not run ${program}: ${messageOf(error)}.`, "Check that it is on your PATH.");
  });
  process.exitCode = code ?? 128 + constants.signals[signal as NodeJS.Signals];
}

function worktreeSubcommands(worktree: Command, cli: Cli): void {
  const { api, out } = cli;
  worktree
    .command("list")
    .description("list worktrees, with each checkout's size and why it is kept")
    .option("--quick", "do not look into the checkouts")
    .action(async ({ quick }: { quick?: boolean }) => {
      cli.print(await api.worktrees.list({ inspect: !quick }), ({ worktrees }) => {
        if (worktrees.length === 0) out.line("No worktrees.");
        for (const repository of new Set(worktrees.map((each) => each.repository))) {
          out.line(repository ?? "Outside any known repository");
          out.table(worktrees.filter((each) => each.repository === repository).map(listRow), "  ");
        }
      });
    });

  worktree
    .command("path <id>")
    .description("print where a checkout is")
    .addHelpText("after", examples('cd "$(bridge worktree path last)"'))
    .action(async (id: string) => {
      const found = await api.worktrees.get({ worktree: id });
      if (found.state !== "present") cli.notice(`It is ${found.state}. See \`bridge worktree reopen ${id}\`.`);
      cli.print(found, ({ path }) => out.line(path));
    });

  worktree
    .command("reclaim <id>")
    .description("remove a checkout if nothing would be lost; its branch stays")
    .action(async (id: string) => {
      const result = await cli.withProgress((slow) => slow.worktrees.reclaim({ worktree: id }));
      cli.print(result, () => showReclamation(cli, result));
      if (!result.reclaimed) process.exitCode = 3;
    });

  worktree
    .command("reopen <id>")
    .description("bring back a checkout that was reclaimed or damaged")
    .action(async (id: string) => {
      cli.print(await cli.withProgress((slow) => slow.worktrees.reopen({ worktree: id })), (result) => {
        if (!result.reopened) out.line(`The checkout is already at ${result.worktree.path}.`);
        for (const notice of result.notices) out.line(notice);
      });
    });

  worktree
    .command("discard <id>")
    .description("remove a checkout with uncommitted work, after saving that to a rescue ref")
    .option("--yes", "do not ask")
    .action(async (id: string, options: { yes?: boolean }) => {
      const { id: chosen, path, state } = await api.worktrees.get({ worktree: id });
      let result = await api.worktrees.discard({ worktree: chosen, dryRun: true });
      if (result.reclaimed && state === "present") {
        cli.notice(
          `This saves ${count(result.paths.length, "uncommitted path")} to a rescue ref, and removes ${path}.`,
        );
        showSome(
          cli.err,
          result.paths.map((each) => [each]),
        );
        await cli.confirm("Discard it?", options);
        result = await cli.withProgress((slow) => slow.worktrees.discard({ worktree: chosen }));
      }
      cli.print(result, ({ recover }) => {
        showReclamation(cli, result);
        if (recover.length > 0) out.line("To get the uncommitted work back:");
        for (const command of recover) out.line(`  ${command}`);
      });
      if (!result.reclaimed) process.exitCode = 3;
    });

  worktree
    .command("sweep")
    .description("reclaim the checkouts that are idle, already merged or over budget")
    .option("--dry-run", "only say what would happen")
    .action(async ({ dryRun }: { dryRun?: boolean }) => {
      cli.print(await cli.withProgress((slow) => slow.worktrees.sweep({ dryRun })), ({ worktrees, breaches }) => {
        if (worktrees.length === 0) out.line("No checkout is due.");
        const done = dryRun ? "would be reclaimed" : "reclaimed";
        out.table(
          worktrees.map((each) => [
            bold(each.slug),
            each.nominated,
            each.reclaimed ? done : `kept: ${each.reasons.join("; ")}`,
          ]),
        );
        for (const breach of breaches) out.line(yellow(breach));
      });
    });
}

export function worktreeCommands(program: Command, cli: Cli): void {
  const description = "list, reclaim and reopen checkouts; ID is a worktree or a session";
  worktreeSubcommands(program.command("worktree").description(description), cli);

  program
    .command("archive <session>")
    .description("end a session, hide it from `ls`, and reclaim its checkout if nothing would be lost")
    .action(async (session: string) => {
      cli.print(await cli.withProgress((slow) => slow.worktrees.archive({ session })), (result) => {
        cli.out.line(`Ended ${result.slug}.`);
        cli.out.line("Hid it from `bridge ls`; `--all` shows it, and `send` brings it back.");
        showReclamation(cli, result);
      });
    });

  program
    .command("open <session>")
    .description("open the worktree in your editor ($VISUAL or $EDITOR)")
    .action((session: string) => {
      const editor = cli.env.VISUAL || cli.env.EDITOR;
      if (!editor) throw new BridgeError("usage", "No editor is set.", "Set VISUAL or EDITOR, such as VISUAL=code.");
      return runInside(cli, session, ({ path }) => ["/bin/sh", "-c", `${editor} "$1"`, "sh", path]);
    });

  program
    .command("exec <session> <command...>")
    .description("run a command in the worktree, outside the conversation")
    .addHelpText(
      "after",
      examples("bridge exec last -- npm test", "bridge exec last -- sh -c 'npm start -- --port $BRIDGE_PORT'"),
    )
    .action((session: string, command: string[]) => runInside(cli, session, () => command));
}
