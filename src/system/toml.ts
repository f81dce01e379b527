import { readFileSync, statSync } from "node:fs";
import { parse, TomlError } from "smol-toml";
import type { ZodType } from "zod";
import { BridgeError } from "../contract/errors.ts";

const maxBytes = 1024 * 1024;

/** Reads a settings file. A missing one is empty. */
export function parseToml<T>(file: string, schema: ZodType<T>): T {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (stats && (!stats.isFile() || stats.size > maxBytes)) throw badSettings(file, null, "not a text file under 1 MiB");
  const text = stats ? new TextDecoder().decode(readFileSync(file)) : "";
  const result = schema.safeParse(parseText(file, text));
  if (result.success) return result.data;
  const issue = result.error.issues[0];
  const unknown = issue?.code === "unrecognized_keys" ? issue.keys.slice(0, 1) : [];
  const key = [...(issue?.path ?? []), ...unknown].map(String);
  const problem = unknown.length > 0 ? "there is no such setting" : issue?.message;
  throw badSettings(file, lineOf(text, key), `${key.join(".")}: ${problem}`);
}

function parseText(file: string, text: string): unknown {
  try {
    return parse(text);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    throw badSettings(file, error.line, error.message.split("\n")[0] ?? "");
  }
}

/** The parser keeps no positions, so this finds the line that names the key, below those that name its tables. */
function lineOf(text: string, key: string[]): number | null {
  const names = text.split("\n").map((line) => {
    const [, table, assigned] = /^\s*(?:\[+(.*?)\]|([^#=]+)=)/.exec(line) ?? [];
    return [...(table ?? assigned ?? "").matchAll(/"([^"]*)"|'([^']*)'|([\w-]+)/g)].map((m) => m[1] ?? m[2] ?? m[3]);
  });
  let found = -1;
  for (const part of key) {
    const next = names.findIndex((parts, index) => index >= found && parts.includes(part));
    if (next >= 0) found = next;
  }
  return found < 0 ? null : found + 1;
}

function badSettings(file: string, line: number | null, problem: string): BridgeError {
  const place = line === null ? file : `${file}, line ${line}`;
  return new BridgeError("bad_settings", `${place}: ${problem}.`, "Correct the file and try again.");
}
