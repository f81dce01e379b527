import type { Entry } from "../../contract/entries.ts";

/** A fence longer than any run of backticks in `text`, so that nothing inside can close it. */
function fenced(text: string): string {
  const longest = (text.match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}\n${text.trimEnd()}\n${fence}`;
}

export function inline(text: string): string {
  return text.replace(/\s+/g, " ").replace(/[\\`*_[\]<>&#|~]/g, "\\$&");
}

/**
 * A message keeps its own Markdown, inside a quote that no heading or open fence of its own can leave.
 * Tags and images outside code are escaped, so that viewing the file runs and fetches nothing.
 */
function quoted(text: string): string {
  let fence: string | undefined;
  const lines = text.trim().split(/\r\n?|\n/);
  return lines
    .map((line) => {
      if (fence) {
        if (new RegExp(`^ {0,3}${fence}\`*[ \\t]*$`).test(line)) fence = undefined;
        return `> ${line}`;
      }
      // Only a fence at the margin is certain to be one. Any other is escaped, so that it opens nothing.
      fence = /^(`{3,})[^`]*$/.exec(line)?.[1];
      return `> ${fence ? line : defused(line)}`.trimEnd();
    })
    .join("\n");
}

function defused(line: string): string {
  const spansWithoutRisk = /`[^`<[\\]*`/;
  return line.replace(new RegExp(`${spansWithoutRisk.source}|\\\\.|<|!(?=\\[)|\`|~(?=~~)`, "g"), (found) =>
    found.length > 1 ? found : `\\${found}`,
  );
}

function section(title: string, entry: Entry, ...more: string[]): string[] {
  return [`## ${title} · ${entry.createdAt.slice(0, 19).replace("T", " ")} UTC`, quoted(entry.text ?? ""), ...more];
}

function blocksOf(entry: Entry): string[] {
  const text = entry.text ?? "";
  switch (entry.kind) {
    case "user.message":
      return section("User", entry, ...(entry.data.attachments ?? []).map((file) => `Attached: ${inline(file.name)}`));
    case "assistant.message":
      return section(entry.data.partial ? "Assistant (cut short)" : "Assistant", entry);
    case "summary":
      return section("Summary", entry);
    case "tool.call":
      return [`**Tool:** ${inline(text || entry.data.tool)}`, ...(entry.data.input ? [fenced(entry.data.input)] : [])];
    case "tool.result":
      return [`**Result:** ${entry.data.status}`, ...(text.trim() ? [fenced(text)] : [])];
    case "turn.ended": {
      const { state, failure } = entry.data;
      return state === "completed" ? [] : [`**Turn ${state}.** ${inline(failure?.message ?? "")}`.trim()];
    }
    case "approval.resolved":
      return [`**Approval ${entry.data.decision}.** ${inline(text)}`.trim()];
    default:
      return [`**${labels[entry.kind]}**`, quoted(text)];
  }
}

const labels = {
  "assistant.thought": "Thought",
  plan: "Plan",
  "approval.requested": "Approval requested",
  "worker.requested": "Worker requested",
  "worker.result": "Worker's result",
};

export function markdownOf(entry: Entry): string {
  return blocksOf(entry)
    .map((block) => `${block}\n\n`)
    .join("");
}
