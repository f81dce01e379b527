import type { Command } from "commander";
import { count, headline } from "../../contract/text.ts";
import type { Assignment, Worker } from "../../contract/workers.ts";
import { examples, permissionsOption, readPrompt, repeated } from "../arguments.ts";
import type { Cli } from "../cli.ts";
import { elapsed, short } from "../format.ts";
import { bold, dim, yellow } from "../output.ts";

function standing({ state, reason, result }: Worker): string {
  if (state === "queued") return reason;
  if (!result) return "";
  const files = result.files ? count(result.files.length, "file") : "files unknown";
  return [files, result.check !== "not run" && `check ${result.check}`, headline(result.summary)]
    .filter(Boolean)
    .join("; ");
}

export function workerCommands(program: Command, cli: Cli): void {
  const { api, out } = cli;
  program
    .command("delegate <session> <prompt>")
    .description("ask policy for a worker, as an orchestrator would; returns at once")
    .option("--provider <name>", "who does the work (default: the session's own agent)")
    .option("--scope <glob>", "what it may change (repeatable); with none it is read-only", repeated)
    .option("--model <model>", "the provider's model")
    .option("--title <title>", "the worker's title, and so its slug")
    .addOption(permissionsOption())
    .addHelpText("after", examples('bridge delegate last "Write the API tests" --provider codex --scope "test/**"'))
    .action(async (session: string, prompt: string, options: Omit<Assignment, "prompt">) => {
      const input = { ...options, session, prompt: await readPrompt(prompt) };
      const delegation = await cli.withProgress((slow) => slow.workers.delegate(input));
      cli.print(delegation, ({ worker, decision, reason }) => {
        if (!worker) out.line(`Refused: ${reason}`);
        else
          out.line(
            `Worker ${short(worker)} ${decision === "start" ? "has started." : `is not working yet. ${reason}`}`,
          );
      });
      if (delegation.decision === "refuse") process.exitCode = 3;
    });

  program
    .command("workers <session>")
    .description("list a session's workers, with their scopes and what each waits for")
    .action(async (session: string) => {
      cli.print(await api.workers.list({ session }), ({ workers, refusals }) => {
        if (workers.length === 0) out.line("No workers.");
        out.table(
          workers.map((worker) => [
            dim(short(worker.id)),
            bold(worker.slug),
            worker.provider,
            worker.state === "waiting" ? yellow(worker.state) : worker.state,
            `${worker.holdsLease ? "leases " : ""}${worker.scope.join(" ") || "read-only"}`,
            dim(standing(worker)),
          ]),
        );
        for (const { at, reason } of refusals) out.line(dim(`Refused ${elapsed(at)} ago: ${reason}`));
      });
    });

  program
    .command("adopt <worker>")
    .description("merge a worker's changes into its task's files, entirely or not at all")
    .option("--yes", "do not ask")
    .action(async (worker: string, options: { yes?: boolean }) => {
      const preview = await cli.withProgress((slow) => slow.workers.adopt({ worker, dryRun: true }));
      cli.notice(`Adopting ${preview.worker.slug} changes ${count(preview.paths.length, "file")} in the task:`);
      cli.err.table(
        preview.paths.map((path) => [path]),
        "  ",
      );
      await cli.confirm("Adopt them?", options);
      const result = await api.workers.adopt({ worker: preview.worker.id });
      cli.print(result, ({ paths }) => out.line(`Adopted ${count(paths.length, "file")}. Nothing is committed.`));
    });

  program
    .command("cancel <worker>")
    .description("stop a worker or discard its result, freeing its lease; its branch stays")
    .action(async (reference: string) => {
      cli.print(await api.workers.cancel({ worker: reference }), ({ worker }) => {
        out.line(
          `${worker.slug} is ${worker.state}. ${worker.worktree ? "Its work is kept, in its own worktree." : ""}`,
        );
      });
    });
}
