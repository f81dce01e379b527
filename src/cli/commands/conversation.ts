import type { Command } from "commander";
import type { Entry } from "../../contract/entries.ts";
import type { BridgeEvent } from "../../contract/events.ts";
import { examples, wholeNumber } from "../arguments.ts";
import type { Cli } from "../cli.ts";
import { followEvents } from "../follow-events.ts";
import { short } from "../format.ts";
import { dim, type Part } from "../output.ts";
import { entryParts } from "../views/entries.ts";
import { showMoved } from "../views/status.ts";
import { showTrees } from "../views/trees.ts";

const gutter = " ".repeat(10);

function showLog({ out }: Cli, entries: Entry[]): void {
  const hang = (text: string) => text.replaceAll("\n", `\n${gutter}`);
  const hanging = (part: Part) => (typeof part === "string" ? hang(part) : { ...part, text: hang(part.text) });
  for (const [index, entry] of entries.entries()) {
    if (index > 0 && entry.parent !== entries[index - 1]?.id) {
      out.line(dim(`${gutter}── a branch from ${entry.parent ? short(entry.parent) : "the start"} ──`));
    }
    out.line(dim(short(entry.id).padEnd(gutter.length)), ...entryParts(entry).map(hanging));
  }
}

function showEvent(cli: Cli, event: BridgeEvent): void {
  if (!("seq" in event)) return;
  cli.print(event, ({ seq, at, type, session, entry, ...rest }) => {
    const details = entry
      ? [entry.kind, short(entry.id)]
      : Object.values(rest).filter((value) => typeof value === "string");
    cli.out.line(dim(`${seq} ${at} `), [short(session ?? ""), type, ...details].filter(Boolean).join(" "));
  });
}

export function conversationCommands(program: Command, cli: Cli): void {
  const { api, out } = cli;
  program
    .command("log <session>")
    .description("show the newest entries of the active branch, oldest first")
    .option("--all", "of every branch")
    .option("--limit <n>", "how many (default: 100)", wholeNumber)
    .option("--before <entry>", "the page before this entry")
    .action(async (session: string, options: { all?: boolean; limit?: number; before?: string }) => {
      cli.print(await api.conversation.log({ session, ...options }), ({ entries, more }) => {
        const earlier = `bridge log ${session}${options.all ? " --all" : ""} --before ${short(entries[0]?.id ?? "")}`;
        if (more) cli.notice(dim(`Earlier entries: ${earlier}`));
        if (entries.length === 0)
          cli.notice(`There are no entries here. \`bridge log ${session} --all\` shows every branch.`);
        showLog(cli, entries);
      });
    });

  program
    .command("tree <session>")
    .description("draw a task's three trees: workspace, agents and conversation")
    .action(async (session: string) =>
      cli.print(await api.sessions.tree({ session }), (trees) => showTrees(out, trees)),
    );

  program
    .command("fork <session> <entry>")
    .description("make ENTRY the active leaf; no file changes")
    .addHelpText("after", examples("bridge log last --all", "bridge fork last 9c41d2"))
    .action(async (session: string, entry: string) => {
      cli.print(await api.conversation.fork({ session, entry }), (status) => showMoved(cli, status));
    });

  program
    .command("rewind <session>")
    .argument("[turns]", "how many (default: 1)", wholeNumber)
    .description("step the conversation back by whole turns; no file changes")
    .action(async (session: string, turns?: number) => {
      cli.print(await api.conversation.rewind({ session, turns }), (status) => showMoved(cli, status));
    });

  program
    .command("context <session>")
    .description("print what a new provider session would be told of the conversation")
    .action(async (session: string) =>
      cli.print(await api.conversation.context({ session }), ({ text }) => out.line(text)),
    );

  program
    .command("events")
    .description("print the outbox: every change, in order")
    .option("--after <n>", "only those after this sequence number", wholeNumber, 0)
    .option("--follow", "keep printing new ones")
    .action(async ({ after, follow }: { after: number; follow?: boolean }) => {
      const events = follow ? followEvents(cli, { after }) : await api.events.follow({ after, follow: false });
      for await (const event of events) showEvent(cli, event);
    });
}
