import { once } from "node:events";
import { type Command, Option } from "commander";
import { BridgeError } from "../../contract/errors.ts";
import type { ExportInput, Forgetting, Hit, ImportReport, SearchInput } from "../../contract/history.ts";
import { count } from "../../contract/text.ts";
import { examples, wholeNumber } from "../arguments.ts";
import type { Cli } from "../cli.ts";
import { short } from "../format.ts";
import { bold, cyan, dim, type Part, yellow } from "../output.ts";

const maxSessionsShown = 20;
const lineProblems = { unreadable: "cut off or not JSON", unknown: "of an unknown type", tooLong: "too long" };
const staying = {
  checkout: "the checkout",
  branch: "the branch",
  snapshots: "earlier snapshots, in",
  transcript: "the transcript:",
  copy: "a copy:",
};

function showImport(cli: Cli, { sessions, entries, unchanged, searched, files }: ImportReport): void {
  for (const { path, problem, skippedLines } of files) {
    if (problem) cli.notice(yellow("skipped "), `${path}: ${problem}`);
    for (const [kind, why] of Object.entries(lineProblems)) {
      const lines = skippedLines?.[kind as keyof typeof lineProblems];
      if (lines) cli.notice(yellow("skipped "), `${count(lines, "line")} (${why}) of ${path}`);
    }
  }
  const rows = sessions.slice(-maxSessionsShown).map((session) => {
    const own = files.filter((file) => file.session === session);
    return [dim(short(session)), `+${own.reduce((sum, file) => sum + file.entries, 0)}`, own[0]?.title ?? ""];
  });
  cli.out.table(rows);
  if (entries > 0) {
    cli.out.line(
      `Imported ${count(entries, "entry", "entries")} into ${count(sessions.length, "session")}. See \`bridge ls\`.`,
    );
  } else if (unchanged > 0) cli.out.line(`Nothing new in ${count(unchanged, "transcript")}.`);
  else cli.out.line(`Nothing to import in ${searched.join(", ")}.`);
}

function showHit({ out }: Cli, { snippet, marks, ...hit }: Hit): void {
  const where = `  ${short(hit.session)} ${short(hit.entry)}  ${hit.kind}  ${hit.createdAt.slice(0, 10)}`;
  out.line(cyan(hit.slug), dim(where), dim(hit.active ? "" : "  on another branch"));
  const parts = marks.flatMap(([start, end], index): Part[] => [
    snippet.slice(marks[index - 1]?.[1] ?? 0, start),
    bold(snippet.slice(start, end)),
  ]);
  out.line("  ", ...parts, snippet.slice(marks.at(-1)?.[1] ?? 0));
}

async function writeExport(cli: Cli, input: ExportInput): Promise<void> {
  let whole = "";
  for await (const { text, last } of await cli.api.history.export(input)) {
    if (cli.json) whole += text;
    // A file gets the exact text; only a terminal needs it made harmless.
    else if (process.stdout.isTTY) cli.out.write(text);
    else if (!process.stdout.write(text)) await once(process.stdout, "drain");
    if (last) return cli.print({ format: input.format, text: whole }, () => {});
  }
  throw new BridgeError("failed", "The export was cut short.", "Discard the output and run it again.");
}

function showForgetting(cli: Cli, { title, entries, workers, stays }: Forgetting): void {
  const family = workers.length > 0 ? ` and its ${count(workers.length, "worker")}` : "";
  cli.notice(`This erases "${title}"${family} for good: ${count(entries, "entry", "entries")}, on every branch.`);
  if (stays.length > 0) cli.notice("These stay, with whatever they hold:");
  for (const { kind, detail } of stays) cli.notice(`  ${staying[kind]} ${detail}`);
}

export function historyCommands(program: Command, cli: Cli): void {
  const { api } = cli;
  program
    .command("search <text...>")
    .description("find words in every branch of every session")
    .option("--session <session>", "only in this session")
    .option("--repo <dir>", "only in this repository's sessions")
    .option("--provider <name>", "only in this provider's sessions")
    .option("--since <date>", "only from this UTC day or ISO 8601 time on")
    .option("--until <date>", "only up to and including it")
    .option("--limit <n>", "how many (default: 20)", wholeNumber)
    .option("--before <next>", "the page after the one that gave this number", wholeNumber)
    .addHelpText(
      "after",
      examples("bridge search token refresh", "bridge search src/auth.ts --repo . --since 2027-01-01"),
    )
    .action(async (words: string[], options: Partial<SearchInput>) => {
      cli.print(await api.history.search({ text: words.join(" "), ...options }), ({ hits, next }) => {
        if (hits.length === 0) cli.notice("Nothing found. Words match whole, and punctuation is ignored.");
        for (const hit of hits) showHit(cli, hit);
        if (next) cli.notice(dim(`For more, add --before ${next}`));
      });
    });

  program
    .command("import [path...]")
    .description("import Claude Code and Codex transcripts, or Bridge's exports; adds only what is new")
    .addHelpText("after", examples("bridge import", "bridge import ~/backup/projects session.jsonl"))
    .action(async (paths: string[]) => {
      const report = await cli.withProgress((api) => api.history.import({ paths }));
      cli.print(report, () => showImport(cli, report));
      if (paths.length > 0 && report.skipped > 0 && report.entries + report.unchanged === 0) process.exitCode = 1;
    });

  program
    .command("export <session>")
    .description("print a session: every branch as JSONL, or the active one as Markdown")
    .addOption(new Option("--format <format>").choices(["jsonl", "md"]).default("jsonl"))
    .action((session: string, { format }: ExportInput) => writeExport(cli, { session, format }));

  program
    .command("forget <session>")
    .description("erase a session's conversation for good; checkouts and branches stay")
    .option("--yes", "do not ask")
    .action(async (session: string, options: { yes?: boolean }) => {
      const plan = await api.history.planForget({ session });
      showForgetting(cli, plan);
      await cli.confirm("Forget it?", options);
      const forgotten = await cli.withProgress((api) => api.history.forget({ session: plan.session }));
      cli.print(forgotten, () => cli.out.line(`Forgot ${short(plan.session)}.`));
    });
}
