import type { PermissionOption, RequestPermissionResponse, ToolCallUpdate } from "@agentclientprotocol/sdk/unstable";
import type { Request } from "../../contract/agents.ts";
import { limits } from "../../contract/limits.ts";
import { clip } from "../../system/clipped-text.ts";
import type { Marks, Quirks } from "../catalog.ts";
import type { Reply } from "../provider.ts";
import { withoutShell } from "./shell-wrapper.ts";
import { editsOf, field, inputOf, pathsOf, textField } from "./tool-calls.ts";

const writingKinds = new Set(["edit", "delete", "move"]);

export function bears(call: ToolCallUpdate, marks: Marks | undefined): boolean {
  const holds = ([path, mark]: [string, Marks[string]]) => {
    const value = field(call, ...path.split("."));
    return mark instanceof RegExp ? mark.test(String(value)) : value === mark;
  };
  return marks !== undefined && Object.entries(marks).every(holds);
}

export function planOf({ rawInput, content }: ToolCallUpdate): string {
  return (
    textField(rawInput, "plan") ?? (content ?? []).map((item) => textField(item, "content", "text") ?? "").join("")
  );
}

export function toRequest(call: ToolCallUpdate, quirks: Quirks): Request {
  const title = clip(call.title ?? "Tool call", limits.entryTextBytes);
  if (call.kind === "switch_mode" || bears(call, quirks.planCall)) {
    return {
      kind: "plan",
      title: "Go ahead with this plan?",
      detail: clip(planOf(call) || title, limits.entryTextBytes),
    };
  }
  if (writingKinds.has(call.kind ?? "")) {
    const edits = editsOf(call);
    return { kind: "permission", title, writes: pathsOf(call), edits, detail: edits[0] ? undefined : inputOf(call) };
  }
  const given = textField(call.rawInput, "command") ?? (quirks.commandInTitle ? title : undefined);
  const command = given && quirks.commandInShell ? withoutShell(given) : given;
  // The user is shown the command itself: a title is the model's own description, and may say anything.
  if (call.kind === "execute" && command) return { kind: "permission", title: command, command };
  return { kind: "permission", title, detail: inputOf(call) };
}

export function cwdOf(call: ToolCallUpdate): string | undefined {
  return ["cwd", "workdir", "dir_path"].map((key) => textField(call.rawInput, key)).find(Boolean);
}

/** Whether the call is to one of the MCP tools that Bridge itself handed over, which policy decides. */
export function isOwnTool(
  call: ToolCallUpdate,
  server: { name: string; tools: string[] },
  { mcpCall }: Quirks,
): boolean {
  return server.tools.some((tool) => bears(call, mcpCall?.(server.name, tool)));
}

/** Only ever "once": what the provider remembers for itself, Bridge would not see again. */
export function toResponse({ decision }: Reply, options: PermissionOption[]): RequestPermissionResponse {
  const kind = decision === "allowed" ? "allow_once" : decision === "denied" ? "reject_once" : undefined;
  const option = options.find((candidate) => candidate.kind === kind);
  return { outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" } };
}
