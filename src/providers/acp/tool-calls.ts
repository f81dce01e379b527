import type { ToolCallUpdate } from "@agentclientprotocol/sdk/unstable";
import type { FileEdit } from "../../contract/entries.ts";
import { limits } from "../../contract/limits.ts";
import { ClippedText, clip } from "../../system/clipped-text.ts";
import type { ToolEnd, Update } from "../provider.ts";

type Tracked = { call: ToolCallUpdate; started: boolean; terminal: ClippedText; edits: FileEdit[] };

const maxInputBytes = 64 * 1024;
const maxEditChars = 256 * 1024;

/** Reads a nested field of JSON whose shape the protocol leaves to each provider. */
export function field(value: unknown, ...path: string[]): unknown {
  return path.reduce((inner, key) => (inner && typeof inner === "object" ? Reflect.get(inner, key) : undefined), value);
}

export function textField(value: unknown, ...path: string[]): string | undefined {
  const found = field(value, ...path);
  return typeof found === "string" ? found : undefined;
}

function hasFields(value: unknown): boolean {
  return typeof value === "object" && value !== null && Object.keys(value).length > 0;
}

export function inputOf(call: ToolCallUpdate): string | undefined {
  return hasFields(call.rawInput) ? clip(JSON.stringify(call.rawInput), maxInputBytes) : undefined;
}

function diffsOf(call: ToolCallUpdate): FileEdit[] {
  return (call.content ?? []).flatMap((item) =>
    item.type === "diff" ? [{ path: item.path, oldText: item.oldText ?? null, newText: item.newText }] : [],
  );
}

/** Its diffs, unless they are too large to keep with the conversation. */
export function editsOf(call: ToolCallUpdate): FileEdit[] {
  const edits = diffsOf(call);
  const chars = edits.reduce((sum, edit) => sum + (edit.oldText?.length ?? 0) + edit.newText.length, 0);
  return chars <= maxEditChars ? edits : [];
}

export function pathsOf(call: ToolCallUpdate): string[] {
  return [...new Set([...(call.locations ?? []), ...diffsOf(call)].map((item) => item.path))];
}

function outputOf({ call, terminal }: Tracked): string {
  const content = (call.content ?? []).map((item) => textField(item, "content", "text") ?? "").join("");
  const raw = textField(call.rawOutput) ?? textField(call.rawOutput, "output");
  const other = hasFields(call.rawOutput) ? JSON.stringify(call.rawOutput) : "";
  return clip(`${terminal}` || raw || content || other, limits.entryTextBytes);
}

/** Merges the updates of a turn's tool calls into one start and one end each. */
export class ToolCalls {
  readonly #open = new Map<string, Tracked>();
  readonly #ended = new Set<string>();

  constructor(
    private readonly emit: (update: Update) => void,
    private readonly isCancelled: () => boolean,
  ) {}

  get count(): number {
    return this.#open.size + this.#ended.size;
  }

  update(update: ToolCallUpdate): void {
    if (this.#ended.has(update.toolCallId)) return;
    const tracked = this.#merge(update);
    const { status } = tracked.call;
    // Some providers call a command that a cancel cut short "completed".
    if (status === "completed" || status === "failed") this.#end(tracked, this.isCancelled() ? "interrupted" : status);
    // A pending call's arguments may still be streaming in.
    else if (status === "in_progress") this.#start(tracked);
  }

  /** Everything known about the call that a permission request concerns. */
  requested(update: ToolCallUpdate): ToolCallUpdate {
    if (this.#ended.has(update.toolCallId)) return update;
    const tracked = this.#merge(update);
    this.#start(tracked);
    return tracked.call;
  }

  /** Starts the calls whose arguments are in but whose provider reports no progress. */
  startPending(): void {
    for (const tracked of this.#open.values()) if (hasFields(tracked.call.rawInput)) this.#start(tracked);
  }

  closeAll(): void {
    for (const tracked of this.#open.values()) {
      // In a turn that was not stopped it may well have run to its end, as the command of a Codex subagent does.
      this.#end(tracked, "interrupted", this.isCancelled() ? "" : "The provider did not report how this call ended.");
    }
  }

  #merge(update: ToolCallUpdate): Tracked {
    const { toolCallId } = update;
    const tracked = this.#open.get(toolCallId) ?? {
      call: { toolCallId },
      started: false,
      terminal: new ClippedText(limits.entryTextBytes),
      edits: [],
    };
    const given = Object.entries(update).filter(([key, value]) =>
      key === "rawInput" ? hasFields(value) : value != null,
    );
    tracked.call = { ...tracked.call, ...Object.fromEntries(given), _meta: { ...tracked.call._meta, ...update._meta } };
    tracked.terminal.add(textField(update._meta, "terminal_output_delta", "data") ?? "");
    if (diffsOf(update).length > 0) tracked.edits = editsOf(update);
    this.#open.set(toolCallId, tracked);
    return tracked;
  }

  #start(tracked: Tracked): void {
    if (tracked.started) return;
    tracked.started = true;
    const { call } = tracked;
    const paths = pathsOf(call);
    this.emit({
      type: "tool.start",
      call: call.toolCallId,
      tool: call.kind ?? "other",
      title: clip(call.title ?? "Tool call", maxInputBytes),
      input: inputOf(call),
      paths: paths.length > 0 ? paths : undefined,
    });
  }

  #end(tracked: Tracked, status: ToolEnd["status"], ifSilent = ""): void {
    this.#start(tracked);
    const { call, edits } = tracked;
    this.#open.delete(call.toolCallId);
    this.#ended.add(call.toolCallId);
    const exit = field(call._meta, "terminal_exit", "exit_code") ?? field(call.rawOutput, "metadata", "exit");
    this.emit({
      type: "tool.end",
      call: call.toolCallId,
      status,
      output: outputOf(tracked) || ifSilent,
      exitCode: typeof exit === "number" ? exit : undefined,
      edits: status === "completed" && edits.length > 0 ? edits : undefined,
    });
  }
}
