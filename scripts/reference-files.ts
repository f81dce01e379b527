import { readFileSync } from "node:fs";
import { OpenAPIGenerator } from "@orpc/openapi";
import type { Command } from "commander";
import { z } from "zod";
import { Cli } from "../src/cli/cli.ts";
import { buildProgram } from "../src/cli/program.ts";
import { api } from "../src/contract/api.ts";
import { Entry } from "../src/contract/entries.ts";
import { errorCodes } from "../src/contract/errors.ts";
import { limits } from "../src/contract/limits.ts";
import { RepoSettings } from "../src/contract/repo-settings.ts";
import { SessionSummary, Status } from "../src/contract/sessions.ts";
import { Settings } from "../src/contract/settings.ts";
import { Divergence, Worktree } from "../src/contract/stamps.ts";
import { Turn } from "../src/contract/turns.ts";
import { Worker } from "../src/contract/workers.ts";
import { defaultPolicy } from "../src/trees/agent/policy.ts";
import { policyOf } from "../src/trees/workspace/reclaiming/retention.ts";
import { limitMeanings, settingMeanings } from "./reference-words.ts";

type Schema = z.core.JSONSchema.JSONSchema;

const code = (text: string) => `\`${text}\``;

function table(heading: string[], rows: string[][]): string {
  const line = (cells: string[]) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [line(heading), line(heading.map(() => "---")), ...rows.map(line)].join("\n");
}

function commandRows(parent: Command, prefix = ""): string[][] {
  const help = parent.createHelp();
  const commands = help.visibleCommands(parent).filter((command) => command.name() !== "help");
  return commands.flatMap((command) => {
    const usage = `${prefix}${help.subcommandTerm(command).replace(" [options]", "")}`;
    const options = command.options.map((option) => `${code(option.flags)} ${help.optionDescription(option)}`);
    return [[code(usage), command.description(), options.join("<br>")], ...commandRows(command, `${command.name()} `)];
  });
}

function meaningOf(meanings: Record<string, string>, key: string): string {
  if (meanings[key]) return meanings[key];
  throw new Error(`${key} is not described in scripts/reference-words.ts.`);
}

/** Defaults that are applied after the settings of the user and of the repository have been merged. */
const lateDefaults: Record<string, Record<string, unknown>> = {
  "policy.": defaultPolicy,
  "retention.": policyOf({}, true),
};

/** A table that has a meaning of its own gets one row. */
function settingRows({ properties = {} }: Schema, prefix: string, whole: Record<string, string>): string[][] {
  const meanings = { ...settingMeanings, ...whole };
  return Object.entries(properties as Record<string, Schema>).flatMap(([key, schema]) => {
    const path = prefix + key;
    const each = schema.additionalProperties as Schema | undefined;
    if (!meanings[path] && schema.properties) return settingRows(schema, `${path}.`, whole);
    if (!meanings[path] && each?.properties) return settingRows(each, `${path}.NAME.`, whole);
    const initial = schema.default ?? lateDefaults[prefix]?.[key];
    const shown = initial === undefined || typeof initial === "object" ? "" : code(JSON.stringify(initial));
    const choices = schema.enum ? ` One of ${schema.enum.map((value) => code(String(value))).join(", ")}.` : "";
    return [[code(path), shown, meaningOf(meanings, path) + choices]];
  });
}

function referencePage(): string {
  const program = buildProgram(new Cli({ executable: "", local: () => undefined as never }));
  const settings = (schema: z.ZodType, whole: Record<string, string> = {}) =>
    table(["Key", "Default", "Meaning"], settingRows(z.toJSONSchema(schema, { io: "input" }), "", whole));
  const codesOf = (exit: number) =>
    Object.entries(errorCodes).flatMap(([name, how]) => (how.exit === exit ? [`${code(name)} (${how.status})`] : []));
  const meanings = ["Failed, a failed or stopped turn too", "Bad usage", "Refused, with nothing changed"];
  return `# Reference

\`npm run docs\` makes this page from the code.

## Commands

\`bridge\` alone opens the web UI. An id may be cut to a unique prefix. A session also answers to its slug, and to \`last\`:
the one that you last ran or sent to in this repository. With \`--json\` a command prints one JSON document on stdout
(\`events\` and \`attach\`: one a line), and progress goes to stderr.

${table(["Command", "Does", "Options"], commandRows(program))}

## Errors

With \`--json\`, and over HTTP, an error is \`{"error": {"code", "message", "hint"}}\`.

${table(
  ["Exit code", "Meaning", "Error codes (HTTP status)"],
  meanings.map((meaning, index) => [String(index + 1), meaning, codesOf(index + 1).join(", ")]),
)}

## config.toml

It is in the data directory: \`BRIDGE_HOME\`, by default \`~/.bridge\`. A change applies at once, except to \`port\`.

${settings(Settings)}

## bridge.toml

It is at the top of a repository. Its commands run only after \`bridge trust\`, and its policy can only tighten yours.

${settings(RepoSettings, { policy: "The keys of config.toml.", retention: "The keys of config.toml." })}

## Limits

${table(
  ["What", "Limit"],
  Object.entries(limits).map(([name, value]) => [
    meaningOf(limitMeanings, name),
    name.endsWith("Bytes") ? `${value / 2 ** 20} MiB` : value.toLocaleString("en"),
  ]),
)}

## HTTP

[openapi.json](openapi.json) describes every procedure. \`daemon.json\` in the data directory holds the URL and the token.

\`\`\`sh
curl -s "$URL/api/sessions/list" -H "Authorization: Bearer $TOKEN" -H "Content-Type: application/json" -d '{}'
\`\`\`

A call may carry the header \`bridge-caller\`: base64 of \`{"cwd": "...", "env": {...}}\`. Without it, give folders as
absolute paths; a turn then gets its session's last environment, or the login shell's.
`;
}

async function openApiDocument(): Promise<string> {
  const { version } = JSON.parse(readFileSync("package.json", "utf8"));
  const shared = { Divergence, Entry, SessionSummary, Status, Turn, Worker, Worktree };
  for (const [id, schema] of Object.entries(shared)) z.globalRegistry.add(schema, { id });
  const document = await new OpenAPIGenerator().generate(api, {
    version: "3.1.1",
    base: {
      info: { title: "Bridge", version },
      servers: [{ url: "/api" }],
      security: [{ token: [] }],
      components: { securitySchemes: { token: { type: "http", scheme: "bearer" } } },
    },
  });
  return `${JSON.stringify(document, null, 1)}\n`;
}

export async function referenceFiles(): Promise<Record<string, string>> {
  return { "docs/reference.md": referencePage(), "docs/openapi.json": await openApiDocument() };
}
