import { BridgeError } from "../contract/errors.ts";
import { count } from "../contract/text.ts";
import type { Turn } from "../contract/turns.ts";
import { Answering } from "./answering.ts";
import type { Cli } from "./cli.ts";
import { dim, green, red, yellow } from "./output.ts";
import { showNotices, Transcript } from "./transcript.ts";

const settled = /^(completed|failed|interrupted|held|dropped)$/;

/** Follows a turn until it ends or is paused, and returns it as it then is. */
export async function followTurn(cli: Cli, turn: Turn, { stream }: { stream: boolean }): Promise<Turn> {
  const { session, id } = turn;
  if (turn.held) return turn;
  const transcript = new Transcript(cli, ({ kind }) => kind === "user.message" || kind === "turn.ended");
  const answering = new Answering(cli);
  let hasStarted = false;
  try {
    for await (const event of await cli.api.events.follow({ session, after: turn.cursor })) {
      await answering.notice(event, session);
      if (hasStarted || event.type === "notice" || event.type === "progress") showNotices(cli, event);
      if (hasStarted && stream) transcript.show(event);
      if (event.type === "turn.unrecorded") throw new BridgeError("storage", event.text, "Bridge will keep trying.");
      if (event.type === "reload") {
        const now = await cli.api.turns.get({ session, turn: id });
        hasStarted = now.state !== "queued";
        if (!settled.test(now.state)) continue;
        if (stream) cli.out.write(now.text);
        return now;
      }
      if (event.type !== "turn.changed" || event.turn !== id) continue;
      hasStarted ||= event.state === "running";
      if (!settled.test(event.state)) continue;
      const now = await cli.api.turns.get({ session, turn: id });
      // A pause that is replayed may have been lifted since.
      if (now.held || settled.test(now.state)) return now;
    }
  } finally {
    answering.close();
  }
  throw new BridgeError(
    "daemon",
    "The daemon stopped during the turn.",
    `See where it stands: \`bridge log ${turn.slug}\`.`,
  );
}

/** Ctrl-C stops the turns, or takes them out of the queue. A second one leaves at once. */
export function stopOnInterrupt(cli: Cli, turns: Turn[]): void {
  process.once("SIGINT", () => {
    cli.notice(dim("Stopping. Press Ctrl-C again to leave without waiting."));
    for (const { session, id } of turns) {
      cli.api.queue
        .remove({ session, message: id })
        .catch(() => cli.api.sessions.stop({ session }))
        .catch(() => process.exit(1));
    }
  });
}

/** The closing line, on stderr. It also sets the exit code. */
export function concludeTurn(cli: Cli, { state, slug, held, failure, usage, continued }: Turn): void {
  if (state !== "completed") process.exitCode = 1;
  if (failure) return cli.notice(red(`✗ ${slug} failed: `), failure.message, failure.hint ? `\n${failure.hint}` : "");
  if (held) return cli.notice(yellow("The queue is paused. "), `To run this message: \`bridge queue ${slug} resume\`.`);
  if (state === "interrupted") return cli.notice(yellow(`■ ${slug} was stopped.`));
  if (cli.json) return;
  const tokens = (usage?.inputTokens ?? 0) + (usage?.cachedTokens ?? 0) + (usage?.outputTokens ?? 0);
  const facts = [
    tokens > 0 && `${usage?.partial ? "at least " : ""}${count(tokens, "token")}`,
    usage?.costUsd && `$${usage.costUsd.toFixed(usage.costUsd < 0.1 ? 4 : 2)}`,
    continued === "projected" && "continued from Bridge's record",
  ].filter(Boolean);
  cli.notice(green(`✓ ${slug}`), dim(facts.map((fact) => ` · ${fact}`).join("")));
}
