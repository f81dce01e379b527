import { InvalidArgumentError, Option } from "commander";
import { BridgeError } from "../contract/errors.ts";
import { inMiB, limits } from "../contract/limits.ts";

export function wholeNumber(text: string): number {
  if (/^\d{1,15}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number.");
}

export function seconds(text: string): number {
  if (Number(text) > 0) return Number(text);
  throw new InvalidArgumentError("Give a number of seconds above 0.");
}

/** For an option that may be given more than once. */
export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function permissionsOption(): Option {
  const description = "ask: for everything; edits: allow edits in the worktree; all: allow everything";
  return new Option("--permissions <level>", description).choices(["ask", "edits", "all"]);
}

/** A PROMPT of `-` is read from stdin. */
export async function readPrompt(prompt: string): Promise<string> {
  if (prompt !== "-") return prompt;
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of process.stdin) {
    bytes += chunk.length;
    if (bytes > limits.messageBytes) {
      throw new BridgeError(
        "too_large",
        `A message may hold ${inMiB(limits.messageBytes)}.`,
        "Use --attach for the rest.",
      );
    }
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}

export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  ${line}`).join("\n")}`;
}
