import type { Command } from "commander";
import type { UsageGrouping, UsageRow } from "../../contract/agents.ts";
import { BridgeError } from "../../contract/errors.ts";
import type { SessionSummary, SetInput } from "../../contract/sessions.ts";
import { headline } from "../../contract/text.ts";
import type { QueuedMessage } from "../../contract/turns.ts";
import { examples, permissionsOption, wholeNumber } from "../arguments.ts";
import type { Cli } from "../cli.ts";
import { changeSize, elapsed, short } from "../format.ts";
import { bold, cyan, dim, green, type Part, yellow } from "../output.ts";
import { showStatus } from "../views/status.ts";

const headings: Record<SessionSummary["group"], Part> = {
  needs_you: yellow("Needs you"),
  review: green("Ready to review"),
  running: cyan("Running"),
  idle: dim("Idle"),
};

function showSessions({ out }: Cli, sessions: SessionSummary[]): void {
  if (sessions.length === 0) return out.line('No sessions yet. Start one with `bridge run "PROMPT"`.');
  for (const [group, heading] of Object.entries(headings)) {
    const rows = sessions
      .filter((session) => session.group === group)
      .map(({ id, slug, parent, provider, state, since, changes, action, title }) => [
        dim(short(id)),
        bold(parent ? `↳ ${slug}` : slug),
        provider,
        dim(`${state} ${elapsed(since)}`),
        changeSize(changes),
        action ?? dim(title),
      ]);
    if (rows.length > 0) out.line(heading);
    out.table(rows, "  ");
  }
}

function showQueue({ out }: Cli, session: string, queue: QueuedMessage[]): void {
  if (queue.length === 0) return out.line("No messages are waiting.");
  out.table(queue.map(({ position, held, text }) => [String(position), held ? yellow("paused") : "", headline(text)]));
  if (queue.some((message) => message.held)) out.line(dim(`To let them run: bridge queue ${session} resume`));
}

function showUsage({ out }: Cli, by: UsageGrouping, rows: UsageRow[]): void {
  if (rows.length === 0) return out.line("No agent has reported any usage yet.");
  const figure = (value: number | null, isPartial: boolean, format: (value: number) => string) =>
    value === null ? dim("-") : `${isPartial ? "≥" : ""}${format(value)}`;
  const cells = rows.map((row) => [
    row.label ? `${short(row.key ?? "")} ${headline(row.label, 40)}` : (row.key ?? "unknown"),
    String(row.turns),
    ...[row.inputTokens, row.cachedTokens, row.outputTokens].map((tokens) =>
      figure(tokens, row.partialTurns > 0, (value) => value.toLocaleString("en")),
    ),
    figure(row.costUsd, row.unpricedTurns > 0, (value) => `$${value.toFixed(value < 0.1 ? 4 : 2)}`),
  ]);
  out.table([[by === "day" ? "day (UTC)" : by, "turns", "input", "cached", "output", "cost"].map(dim), ...cells]);
  if (rows.some((row) => row.partialTurns + row.unpricedTurns > 0)) {
    out.line(dim("- not reported by the provider; ≥ reported only in part"));
  }
}

export function sessionCommands(program: Command, cli: Cli): void {
  const { api, out } = cli;
  program
    .command("ls")
    .description("list sessions, those that need you first")
    .option("--all", "include archived sessions and settled workers")
    .action(async (options: { all?: boolean }) => {
      cli.print(await api.sessions.list(options), ({ sessions }) => showSessions(cli, sessions));
    });

  program
    .command("status <session>")
    .description("show a session's state, and whether its files still match the conversation")
    .option("--at <entry>", "compare the files with this entry instead of the leaf")
    .action(async (session: string, { at }: { at?: string }) => {
      cli.print(await api.sessions.status({ session, at }), (status) => showStatus(cli, status));
    });

  for (const [name, description, done] of [
    ["stop", "interrupt the turn and pause the queue", "is stopped"],
    ["end", "close a session and its processes; `send` revives it", "has ended"],
  ] as const) {
    program
      .command(`${name} <session>`)
      .description(description)
      .action(async (session: string) => {
        const status = await api.sessions[name]({ session });
        cli.print(status, ({ slug }) => out.line(`${slug} ${done}. Its files and its conversation are kept.`));
        for (const notice of status.notices) cli.notice(notice);
      });
  }

  program
    .command("set <session>")
    .description("change a session's title, model, permissions or plan mode")
    .option("--title <title>", "the title; its slug and branch stay")
    .option("--model <model>", "the model, from the next turn")
    .addOption(permissionsOption())
    .option("--plan", "enter plan mode, from the next turn")
    .option("--no-plan", "leave plan mode")
    .action(async (session: string, options: Omit<SetInput, "session">) => {
      if (Object.keys(options).length === 0)
        throw new BridgeError("usage", "Nothing to set.", "See `bridge set --help`.");
      cli.print(await api.sessions.set({ session, ...options }), (status) => showStatus(cli, status));
    });

  const queue = program.command("queue <session>");
  queue
    .description("show the waiting messages; `rm N` drops one, `resume` lets a paused queue run")
    .addArgument(queue.createArgument("[action]").choices(["rm", "resume"]))
    .argument("[n]", "a position in the queue", wholeNumber)
    .addHelpText("after", examples("bridge queue last", "bridge queue last rm 2", "bridge queue last resume"))
    .action(async (session: string, action?: "rm" | "resume", message?: number) => {
      if (action === "rm" && !message) throw new BridgeError("usage", "rm needs a position.", "They start at 1.");
      const result = await (action === "rm" && message
        ? api.queue.remove({ session, message })
        : api.queue[action === "resume" ? "resume" : "list"]({ session }));
      cli.print(result, () => showQueue(cli, session, result.queue));
    });

  const usage = program.command("usage");
  usage
    .description("show tokens and cost; a session's row includes its workers")
    .addOption(
      usage.createOption("--by <key>", "how to group").choices(["day", "session", "provider", "model"]).default("day"),
    )
    .action(async ({ by }: { by: UsageGrouping }) => {
      cli.print(await api.usage.list({ by }), ({ rows }) => showUsage(cli, by, rows));
    });
}
