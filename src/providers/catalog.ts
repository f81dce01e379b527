import type { Environment } from "../contract/caller.ts";

/** How to put a session into a state: an ACP mode, config options, or both. */
export type Stance = { mode?: string; options?: Record<string, string> };

/** The fields, by dotted path, by which a tool call is known. None of them may be the model's to choose. */
export type Marks = Record<string, string | true | RegExp>;

/** How a provider differs from plain ACP. One named only in the settings has none of these. */
export type Quirks = {
  /** Makes it ask before it acts. Bridge answers, by the session's permissions. */
  asking?: Stance;
  planning?: Stance;
  env?: Environment;
  /** Cancelling leaves its command running, so only ending its processes stops a turn. */
  cancelLeavesCommands?: boolean;
  /** Its token counts cover only the last model call of a turn. */
  countsLastCallOnly?: boolean;
  inputIncludesCached?: boolean;
  /** A command's text is the title of its tool call, and nowhere else. */
  commandInTitle?: boolean;
  /** A command comes with the shell that runs it, which no rule would match. */
  commandInShell?: boolean;
  mcpCall?(server: string, tool: string): Marks;
  /** Its request to leave plan mode, where that is not of the kind `switch_mode`. */
  planCall?: Marks;
  /** The start of a subagent of which it tells Bridge nothing, so that its first request would wait for ever. */
  unheardSubagent?: Marks;
};

export type CatalogEntry = Quirks & {
  package: string;
  version: string;
  /** Its name on PATH. */
  program: string;
  /** Inside node_modules. */
  entry: string;
  args: string[];
  loginArgs: string[];
};

export const shellProvider = "shell";

export const catalog: Record<string, CatalogEntry> = {
  claude: {
    package: "@agentclientprotocol/claude-agent-acp",
    version: "0.119.2",
    program: "claude-agent-acp",
    entry: "@agentclientprotocol/claude-agent-acp/dist/index.js",
    args: [],
    loginArgs: ["--cli", "auth", "login"],
    asking: { mode: "default" },
    planning: { mode: "plan" },
    mcpCall: (server, tool) => ({ "_meta.claudeCode.toolName": `mcp__${server}__${tool}` }),
  },
  codex: {
    package: "@agentclientprotocol/codex-acp",
    version: "2.18.0",
    program: "codex-acp",
    entry: "@agentclientprotocol/codex-acp/dist/index.js",
    args: [],
    loginArgs: ["cli", "login"],
    asking: { mode: "read-only", options: { collaboration_mode: "default" } },
    planning: { mode: "read-only", options: { collaboration_mode: "plan" } },
    cancelLeavesCommands: true,
    commandInShell: true,
    mcpCall: (server, tool) => ({ "_meta.is_mcp_tool_call": true, "rawInput.server": server, "rawInput.tool": tool }),
  },
  opencode: {
    package: "opencode-ai",
    version: "1.19.6",
    program: "opencode",
    entry: `opencode-${process.platform}-${process.arch}/bin/opencode`,
    args: ["acp"],
    loginArgs: ["auth", "login"],
    env: {
      OPENCODE_PERMISSION: JSON.stringify({
        // As patterns, so that they are merged with the narrower ones of the user instead of replacing them.
        ...{ edit: { "*": "ask" }, bash: { "*": "ask" }, webfetch: "ask" },
        task: "deny",
      }),
    },
    // The model is offered none, but a /command can still start one.
    unheardSubagent: { kind: "think", status: "in_progress" },
    asking: { options: { mode: "build" } },
    planning: { options: { mode: "plan" } },
    countsLastCallOnly: true,
    mcpCall: (server, tool) => ({ kind: "other", title: `${server}_${tool}` }),
  },
  gemini: {
    package: "@google/gemini-cli",
    version: "0.72.0",
    program: "gemini",
    entry: "@google/gemini-cli/bundle/gemini.js",
    args: ["--acp"],
    loginArgs: [],
    asking: { mode: "default" },
    planning: { mode: "plan" },
    inputIncludesCached: true,
    commandInTitle: true,
    planCall: { toolCallId: /^exit_plan_mode__/ },
    mcpCall: (server, tool) => ({ toolCallId: new RegExp(`^mcp_${server}_${tool}__`) }),
  },
};

export function catalogEntry(name: string): CatalogEntry | undefined {
  return Object.hasOwn(catalog, name) ? catalog[name] : undefined;
}
