import type { Entry } from "../contract/entries.ts";
import type { BridgeEvent } from "../contract/events.ts";
import type { Divergence } from "../contract/stamps.ts";
import type { Cli } from "./cli.ts";
import { dim, yellow } from "./output.ts";
import { entryParts } from "./views/entries.ts";
import { showPaths } from "./views/status.ts";

/** Shows a session as it happens: the agent's words on stdout, and everything around them on stderr. */
export class Transcript {
  /** How much of the message that is streaming has been shown. */
  #shown = 0;

  constructor(
    private readonly cli: Cli,
    private readonly hidden: (entry: Entry) => boolean,
  ) {}

  show(event: BridgeEvent): void {
    if (event.type === "entry.appended" && event.entry) this.#showEntry(event.entry);
    if (event.type !== "text" || event.kind !== "assistant.message" || event.offset > this.#shown) return;
    this.cli.out.write(event.text.slice(this.#shown - event.offset));
    this.#shown = Math.max(this.#shown, event.offset + event.text.length);
  }

  #showEntry(entry: Entry): void {
    const { cli } = this;
    // A request is shown in full where it is answered.
    if (this.hidden(entry) || entry.kind === "approval.requested") return;
    if (entry.kind === "assistant.message" || entry.kind === "summary") {
      cli.out.write((entry.text ?? "").slice(this.#shown));
      cli.out.finishLine();
      this.#shown = 0;
    } else cli.notice(...entryParts(entry));
  }
}

/** What the user must hear even when the conversation itself is not shown. */
export function showNotices(cli: Cli, event: BridgeEvent): void {
  if (event.type === "notice") cli.notice(event.text);
  if (event.type === "progress") cli.notice(dim(event.text.trimEnd()));
  if (event.type === "turn.diverged") warnDiverged(cli, event.divergence);
}

export function warnDiverged(cli: Cli, divergence: Divergence): void {
  const moved = divergence.headMoved ? " HEAD has moved." : "";
  cli.notice(
    yellow("diverged"),
    `: the files differ from where the conversation left them.${moved} The agent is not told.`,
  );
  showPaths(cli.err, divergence);
}
