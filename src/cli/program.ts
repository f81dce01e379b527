import { Command, CommanderError } from "commander";
import { version } from "../contract/build.ts";
import { BridgeError, errorCodes, systemCodeOf, toBridgeError } from "../contract/errors.ts";
import { Cli } from "./cli.ts";
import { approvalCommands } from "./commands/approvals.ts";
import { completionCommands } from "./commands/completion.ts";
import { conversationCommands } from "./commands/conversation.ts";
import { daemonCommands } from "./commands/daemon.ts";
import { fileCommands } from "./commands/files.ts";
import { finishCommands } from "./commands/finish.ts";
import { historyCommands } from "./commands/history.ts";
import { providerCommands } from "./commands/providers.ts";
import { sessionCommands } from "./commands/sessions.ts";
import { snapshotCommands } from "./commands/snapshots.ts";
import { turnCommands } from "./commands/turns.ts";
import { webCommands } from "./commands/web.ts";
import { workerCommands } from "./commands/workers.ts";
import { worktreeCommands } from "./commands/worktrees.ts";
import type { Host } from "./daemon-link.ts";
import { red } from "./output.ts";

const oldestNode = 26;

/** The headings of `bridge --help`, each with the functions that add its commands. */
const groups: Record<string, ((program: Command, cli: Cli) => void)[]> = {
  "Run agents": [webCommands, turnCommands, sessionCommands],
  "Answer them": [approvalCommands],
  "Review and finish": [fileCommands, finishCommands],
  Worktrees: [worktreeCommands],
  Workers: [workerCommands],
  "Conversation and history": [conversationCommands, historyCommands, snapshotCommands],
  "Set-up": [providerCommands, daemonCommands, completionCommands],
};

const footer = `
SESSION is an id, the start of one, a task's slug, or \`last\`.

Examples:
  bridge run "Fix the flaky login test"
  bridge send last "Add a regression test too"
  bridge rewind last
  bridge status last`;

export function buildProgram(cli: Cli): Command {
  const program = new Command("bridge")
    .description("Run coding agents in git worktrees, with an honest and durable record.")
    .version(version)
    .option("--json", "print one JSON document, for scripts")
    .exitOverride()
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError() {} })
    .addHelpText("after", footer);
  for (const [heading, adders] of Object.entries(groups)) {
    program.commandsGroup(`${heading}:`);
    for (const add of adders) add(program, cli);
  }
  return program;
}

function toUsageError(error: CommanderError, args: string[], program: Command): BridgeError {
  const command = program.commands.find((candidate) => args.includes(candidate.name()))?.name();
  const cause = error.code === "commander.help" ? "a subcommand is needed" : error.message.replace(/^error: /, "");
  const message = `${cause.charAt(0).toUpperCase()}${cause.slice(1).replace("\n", " ")}`;
  return new BridgeError("usage", message, `See \`bridge ${command ? `${command} ` : ""}--help\`.`);
}

/** npm only warns about `engines`, and on an older Node the daemon would crash without a word. */
function checkNode(): void {
  if (Number.parseInt(process.versions.node, 10) >= oldestNode) return;
  const message = `Bridge needs Node ${oldestNode} or later, and this is ${process.versions.node}.`;
  throw new BridgeError("refused", message, "Put a newer Node first on your PATH.");
}

export async function runCli(args: string[], host: Host): Promise<void> {
  const cli = new Cli(host);
  const options = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
  cli.json = options.includes("--json");
  // `bridge log | head` is no failure.
  process.stdout.on("error", (error) => process.exit(systemCodeOf(error) === "EPIPE" ? 0 : 1));
  const program = buildProgram(cli);
  try {
    checkNode();
    await program.parseAsync(args.every((arg) => arg === "--json") ? ["web", ...args] : args, { from: "user" });
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) return;
    const { code, message, hint } =
      error instanceof CommanderError ? toUsageError(error, args, program) : toBridgeError(error);
    if (cli.json) cli.out.json({ error: { code, message, hint } });
    else cli.notice(red("error: "), message, hint ? `\n${hint}` : "");
    process.exitCode = errorCodes[code].exit;
  } finally {
    cli.keyboard.close();
  }
}
