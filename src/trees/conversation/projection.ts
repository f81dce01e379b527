import type { EntryBody } from "../../contract/entries.ts";
import { clip } from "../../system/clipped-text.ts";

/** An entry as projection may see it. There is no room in it for a stamp. */
export type Projectable = { seq: number; body: EntryBody };

/** One branch. The lists run newest first and are read only as far as the budget reaches. */
export type History = { summary?: Projectable; userMessages: Iterable<Projectable>; entries: Iterable<Projectable> };

/** About 40,000 tokens: a fifth of the smallest context that the built-in providers offer. */
const defaultBudgetChars = 160_000;
const toolOutputBytes = 2000;

const opening =
  "This conversation began earlier, and you do not remember it. Here is its record. " +
  "The files may have changed since, so check them before you rely on it.";
const gap = "[Part of the conversation is left out here, for length.]";

/** The only text of an entry that ever reaches a model. Thoughts and bookkeeping give none. */
export function render({ kind, text = "", data }: EntryBody): string | null {
  switch (kind) {
    case "user.message": {
      const names = data.attachments?.map((attachment) => attachment.name).join(", ");
      const speaker = data.provider === "shell" ? "User ran this command, and the reply is its output" : "User";
      return `${speaker}: ${text}${names ? `\n(Attached: ${names})` : ""}`;
    }
    case "assistant.message":
      return `Assistant${data.partial ? " (cut off)" : ""}: ${text}`;
    case "tool.call":
      return `Tool call: ${clip(text, toolOutputBytes)}`;
    case "tool.result":
      return `Tool result (${data.status}): ${clip(text, toolOutputBytes)}`;
    case "plan":
      return `Plan: ${text}`;
    case "approval.requested":
      return data.kind === "permission" ? null : `Assistant asked: ${data.detail ?? text}`;
    case "approval.resolved":
      if (data.decision === "answered") return `User answered: ${text}`;
      return data.decision === "denied" ? `That request was denied.${text ? ` Reason: ${text}` : ""}` : null;
    case "worker.requested":
      return `Worker ${data.worker} (${data.provider}) was asked: ${clip(text, toolOutputBytes)}`;
    case "worker.result":
      return text;
    case "summary":
      return `Summary of the conversation up to here: ${text}`;
    case "turn.ended":
      return data.state === "completed" ? null : `[That turn was not finished: ${data.failure?.kind ?? data.state}.]`;
    case "assistant.thought":
      return null;
  }
}

/** Fits a branch into a budget: the newest summary, then the user's messages, then recent turns whole. */
export function project(history: History, budgetChars = defaultBudgetChars): string {
  const since = history.summary?.seq ?? 0;
  const chosen = new Map<number, string>();
  let left = budgetChars - opening.length - 2 * gap.length - 100;
  const rendered = ({ body }: Projectable) => clip(render(body) ?? "", Math.floor(budgetChars / 4));
  const cost = (text: string) => (text ? text.length + 2 : 0);
  const take = (seq: number, text: string) => {
    if (text) chosen.set(seq, text);
    left -= cost(text);
  };

  if (history.summary) take(since, rendered(history.summary));
  let completeMessages = true;
  for (const message of history.userMessages) {
    if (message.seq < since) break;
    const text = rendered(message);
    // A third stays free, so that many long messages cannot push out the latest turn.
    completeMessages = cost(text) <= left - budgetChars / 3;
    if (!completeMessages) break;
    take(message.seq, text);
  }

  let turn: [number, string][] = [];
  let turnCost = 0;
  let wholeFrom = Number.POSITIVE_INFINITY;
  let complete = true;
  const takeTurn = () => {
    for (const [seq, text] of turn) if (!chosen.has(seq)) take(seq, text);
    wholeFrom = turn.at(-1)?.[0] ?? wholeFrom;
    turn = [];
    turnCost = 0;
  };
  for (const entry of history.entries) {
    if (entry.seq <= since) break;
    const text = chosen.has(entry.seq) ? "" : rendered(entry);
    turnCost += cost(text);
    complete = turnCost <= left;
    if (!complete) break;
    turn.push([entry.seq, text]);
    if (entry.body.kind === "user.message") takeTurn();
  }
  // The end of a turn that is too long to fit whole is still better than nothing recent.
  if (complete || wholeFrom === Number.POSITIVE_INFINITY) takeTurn();
  if (chosen.size === 0) return "";

  const ordered = [...chosen].sort(([a], [b]) => a - b);
  const part = (keep: (seq: number) => boolean) => ordered.filter(([seq]) => keep(seq)).map(([, text]) => text);
  const record = [
    ...part((seq) => seq === since),
    ...(complete || completeMessages ? [] : [gap]),
    ...part((seq) => seq > since && seq < wholeFrom),
    ...(complete ? [] : ["[Of the turns above only the user's messages are kept. The rest is left out, for length.]"]),
    ...part((seq) => seq >= wholeFrom),
  ];
  return [opening, "<earlier_conversation>", ...record, "</earlier_conversation>"].join("\n\n");
}
