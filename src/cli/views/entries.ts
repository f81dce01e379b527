import type { Entry } from "../../contract/entries.ts";
import { headline } from "../../contract/text.ts";
import { indented } from "../format.ts";
import { bold, cyan, dim, green, type Part, red, yellow } from "../output.ts";

const shownOutputLines = 4;

function outputPreview(text: string): string {
  const lines = text.trimEnd().split("\n");
  const rest = lines.length > shownOutputLines ? [`… ${lines.length - shownOutputLines} more lines`] : [];
  return [...lines.slice(0, shownOutputLines).map((line) => line.slice(0, 200)), ...rest].join("\n");
}

/** How an entry reads on a terminal. */
export function entryParts(entry: Entry): Part[] {
  const text = entry.text ?? "";
  switch (entry.kind) {
    case "user.message": {
      const names = entry.data.attachments?.map((attachment) => attachment.name).join(", ");
      return [
        bold(`${entry.data.provider === "shell" ? "$" : ">"} ${text.trimEnd()}`),
        names ? dim(` [${names}]`) : "",
      ];
    }
    case "assistant.message":
      return [text.trimEnd(), entry.data.partial ? dim(" [cut off]") : ""];
    case "assistant.thought":
      return [dim(`thinking: ${headline(text, 100)}`)];
    case "tool.call":
      return [cyan("● "), headline(text, 160)];
    case "tool.result": {
      const { status, exitCode } = entry.data;
      const verdict = exitCode ? `exit ${exitCode}` : status === "completed" ? "" : status;
      const preview = text.trim() ? outputPreview(text) : verdict ? "" : "done";
      return [verdict ? red(`  ${verdict}${preview ? "\n" : ""}`) : "", dim(preview ? indented(preview) : "")];
    }
    case "plan":
      return [cyan("plan\n"), indented(text)];
    case "approval.requested":
      return [yellow("? "), headline(text, 160)];
    case "approval.resolved": {
      const { decision, by } = entry.data;
      const colour = decision === "allowed" || decision === "answered" ? green : red;
      return [colour(`  ${decision}`), dim(` (${by})`), text ? `: ${text}` : ""];
    }
    case "worker.requested":
      return [cyan("→ "), `worker ${entry.data.worker.slice(0, 8)} (${entry.data.provider}): ${headline(text)}`];
    case "worker.result":
      return [cyan("← "), text.trimEnd()];
    case "summary":
      return [cyan("summary\n"), indented(text)];
    case "turn.ended": {
      const { state, failure } = entry.data;
      return [failure ? red(`turn failed (${failure.kind}): ${failure.message}`) : dim(`turn ${state}`)];
    }
  }
}
