import { readFileSync, statSync } from "node:fs";
import { basename } from "node:path";
import type { Command } from "commander";
import type { Permissions } from "../../contract/agents.ts";
import type { Api } from "../../contract/api.ts";
import { BridgeError } from "../../contract/errors.ts";
import { inMiB, limits } from "../../contract/limits.ts";
import type { Message, Turn, Upload } from "../../contract/turns.ts";
import { Answering } from "../answering.ts";
import { examples, permissionsOption, readPrompt, repeated, seconds } from "../arguments.ts";
import type { Cli } from "../cli.ts";
import { followEvents } from "../follow-events.ts";
import { concludeTurn, followTurn, stopOnInterrupt } from "../follow-turn.ts";
import { bold, dim } from "../output.ts";
import { showNotices, Transcript, warnDiverged } from "../transcript.ts";
import { entryParts } from "../views/entries.ts";
import { divergenceLine, showPaths } from "../views/status.ts";

type MessageOptions = Pick<Message, "model" | "plan" | "unattended"> & {
  attach?: string[];
  detach?: boolean;
  timeout?: number;
  repo?: string;
};
type RunOptions = MessageOptions & {
  provider?: string[];
  name?: string;
  base?: string;
  here?: boolean;
  worktree?: string;
  permissions?: Permissions;
};

const attachContextEntries = 15;

function withMessageOptions(command: Command): Command {
  return command
    .option("--model <model>", "the provider's model; see `bridge providers models NAME`")
    .option("--attach <file>", "attach a file or an image (repeatable)", repeated)
    .option("--plan", "plan first, and change nothing until you accept the plan")
    .option("--unattended", "deny whatever would ask, so that a script never hangs")
    .option("--timeout <seconds>", "stop the turn after this long", seconds)
    .option("--detach", "return once the message is on record");
}

function readUploads(files: string[] = []): Upload[] {
  let bytes = 0;
  return files.map((file) => {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats?.isFile()) throw new BridgeError("usage", `${file} is not a file.`, "Check the path after --attach.");
    bytes += stats.size;
    if (bytes <= limits.attachmentBytes) return { name: basename(file), base64: readFileSync(file, "base64") };
    const message = `The attachments of one message may hold ${inMiB(limits.attachmentBytes)}.`;
    throw new BridgeError("too_large", message, "Put the file in the worktree and name it in the message.");
  });
}

async function messageOf(
  prompt: string,
  { model, plan, unattended, timeout, attach }: MessageOptions,
): Promise<Message> {
  const attachments = readUploads(attach);
  return { prompt: await readPrompt(prompt), model, plan, unattended, timeoutSeconds: timeout, attachments };
}

/** Offers to install a provider that turns out to be missing, and then tries again. */
async function offeringInstall<T>(cli: Cli, start: (api: Api) => Promise<T>): Promise<T> {
  try {
    return await cli.withProgress(start);
  } catch (error) {
    const name = error instanceof BridgeError && error.code === "provider_missing" && error.message.split(" ")[0];
    if (!name || !cli.keyboard.isPresent) throw error;
    if (!(await cli.keyboard.agrees(`${name} is not installed. Fetch it into ${cli.home} now?`))) throw error;
    await cli.withProgress((api) => api.providers.install({ name }));
    return offeringInstall(cli, start);
  }
}

async function finishTurn(cli: Cli, started: Turn, { detach }: { detach?: boolean }): Promise<void> {
  if (started.state === "queued")
    cli.notice(dim(`Queued behind the running turn. See \`bridge queue ${started.slug}\`.`));
  if (detach) {
    if (started.divergence?.state === "diverged") warnDiverged(cli, started.divergence);
    return cli.print(started, ({ slug }) => cli.out.line(slug));
  }
  stopOnInterrupt(cli, [started]);
  await showTurn(cli, started);
}

async function showTurn(cli: Cli, started: Turn): Promise<void> {
  const turn = await followTurn(cli, started, { stream: !cli.json });
  cli.print(turn, () => {});
  concludeTurn(cli, turn);
}

async function finishSiblings(cli: Cli, started: Turn[], { detach }: RunOptions): Promise<void> {
  if (detach) return cli.print({ turns: started }, () => cli.out.table(started.map(({ slug }) => [slug])));
  stopOnInterrupt(cli, started);
  const finish = async (running: Turn) => {
    const turn = await followTurn(cli, running, { stream: false });
    if (!cli.json) cli.out.line(bold(turn.slug), `\n${turn.text.trimEnd()}`);
    concludeTurn(cli, turn);
    return turn;
  };
  const turns = await Promise.all(started.map(finish));
  cli.print({ turns }, () => cli.notice(dim(`Compare: bridge diff ${turns[0]?.slug} --against ${turns[1]?.slug}`)));
}

async function attach(cli: Cli, reference: string): Promise<void> {
  const { session, entries, cursor } = await cli.api.conversation.log({
    session: reference,
    limit: attachContextEntries,
  });
  if (!cli.json) {
    for (const entry of entries) cli.out.line(...entryParts(entry));
    const status = await cli.api.sessions.status({ session });
    cli.notice(
      dim(`${status.slug} is ${status.state}. Ctrl-C detaches. Files: `),
      ...divergenceLine(status.divergence),
    );
    showPaths(cli.err, status.divergence);
  }
  process.once("SIGINT", () => process.exit(0));
  const transcript = new Transcript(cli, () => false);
  const answering = new Answering(cli);
  for await (const event of followEvents(cli, { session, after: cursor })) {
    await answering.notice(event, session);
    if (cli.json && event.type !== "caught.up") cli.out.json(event);
    if (event.type === "session.forgotten") return;
    if (cli.json) continue;
    showNotices(cli, event);
    transcript.show(event);
  }
}

export function turnCommands(program: Command, cli: Cli): void {
  withMessageOptions(program.command("run <prompt>"))
    .description("start a task in a new worktree; a PROMPT of - is read from stdin")
    .option("--provider <name>", "who does the work; repeat it for sibling tasks from one commit", repeated)
    .option("--name <title>", "the task's title, and so its slug and branch")
    .option("--repo <dir>", "the repository (default: this one)")
    .option("--base <ref>", "the commit to start from (default: the one that you are on)")
    .option("--here", "work in your own folder instead of a new worktree")
    .option("--worktree <id>", "start another conversation in an existing worktree")
    .addOption(permissionsOption())
    .addHelpText(
      "after",
      examples(
        'bridge run "Fix the flaky login test" --permissions edits',
        'bridge run "Speed up the parser" --provider claude --provider codex',
        'bridge run "Why is @src/cache.ts slow?" --attach profile.png --plan',
        'bridge run --provider shell "npm test"',
      ),
    )
    .action(async (prompt: string, options: RunOptions) => {
      const { provider: providers, name, repo, base, here, worktree, permissions } = options;
      const input = { ...(await messageOf(prompt, options)), providers, name, repo, base, here, worktree, permissions };
      const { turns, notices } = await offeringInstall(cli, (api) => api.turns.run(input));
      for (const notice of notices) cli.notice(notice);
      for (const turn of cli.json ? [] : turns)
        cli.notice(dim(`${turn.slug}: ${turn.provider} in ${turn.worktree?.path}`));
      const [first, second] = turns;
      await (first && !second ? finishTurn(cli, first, options) : finishSiblings(cli, turns, options));
    });

  withMessageOptions(program.command("send <session> <prompt>"))
    .description("send another message; it is queued if a turn is running")
    .option("--provider <name>", "change provider; the new one stays, except shell")
    .option("--now", "interrupt the running turn first")
    .option("--repo <dir>", "for an imported session: the repository to carry on in")
    .addHelpText(
      "after",
      examples('bridge send last "Add a test too"', 'bridge send fix-login --provider codex "continue"'),
    )
    .action(async (session: string, prompt: string, options: MessageOptions & { provider?: string; now?: boolean }) => {
      const { provider, now, repo } = options;
      const input = { ...(await messageOf(prompt, options)), session, provider, now, repo };
      await finishTurn(cli, await offeringInstall(cli, (api) => api.turns.send(input)), options);
    });

  program
    .command("wait <session>")
    .description("wait for the turn, and for the messages queued behind it")
    .action(async (session: string) => showTurn(cli, await cli.api.turns.get({ session })));

  program
    .command("attach <session>")
    .description("follow a session live, and answer it in place; Ctrl-C only detaches")
    .action((session: string) => attach(cli, session));

  program
    .command("compact <session>")
    .description("append a summary for later turns to start from; no entry is removed")
    .option("--provider <name>", "who writes it")
    .option("--detach", "return once it has started")
    .action(async (session: string, options: { provider?: string; detach?: boolean }) => {
      const input = { session, provider: options.provider };
      await finishTurn(cli, await offeringInstall(cli, (api) => api.turns.compact(input)), options);
    });
}
