import { setTimeout as sleep } from "node:timers/promises";
import type {
  CreateElicitationRequest,
  PromptResponse,
  RequestPermissionRequest,
  SessionUpdate,
} from "@agentclientprotocol/sdk/unstable";
import { z } from "zod";
import type { Failure, Usage } from "../../contract/entries.ts";
import type { Quirks } from "../catalog.ts";
import { isStopped, type Outcome, type Prompt } from "../provider.ts";
import { classify } from "./failures.ts";
import { bears, cwdOf, isOwnTool, planOf, toRequest, toResponse } from "./permissions.ts";
import { toFormResponse, toQuestionRequest } from "./questions.ts";
import { ToolCalls, textField } from "./tool-calls.ts";

const Count = z.number().nonnegative();

/** The providers put a turn's tokens in their answer to the prompt, although ACP's schema has no such field. */
const Counted = z.object({
  usage: z.object({
    inputTokens: Count,
    outputTokens: Count,
    cachedReadTokens: Count.nullish(),
    cachedWriteTokens: Count.nullish(),
  }),
});

export type McpServer = { name: string; url: string; token: string; tools: string[] };

const stopFailures: Partial<Record<PromptResponse["stopReason"], Failure>> = {
  max_tokens: { kind: "context", message: "The model ran out of tokens before it had finished." },
  max_turn_requests: { kind: "provider", message: "The provider reached its limit of model calls for one turn." },
  refusal: { kind: "provider", message: "The model refused to continue." },
};

const unheard: Failure = {
  kind: "provider",
  message: "The provider started a subagent whose work and requests it does not pass on to Bridge.",
  hint: "Ask for the same in words, or give the command `subtask: false`.",
};

/** How long a pending call's arguments must rest before it counts as started. */
const settleMs = 500;
const planWaitMs = 2000;
const pollMs = 25;

/** One prompt and all that the provider sends until it answers. */
export class Exchange {
  readonly #tools: ToolCalls;
  readonly #settle = setTimeout(() => this.#tools.startPending(), settleMs).unref();
  /** Codex reports a failed model call as a status and then plain text, and ends the turn as if all were well. */
  #errorText: string | undefined;
  /** Why the provider had to be ended in the middle of this prompt. */
  abandoned: Failure | undefined;

  constructor(
    private readonly prompt: Prompt,
    private readonly quirks: Quirks,
    private readonly mcp: McpServer | undefined,
  ) {
    this.#tools = new ToolCalls(prompt.onUpdate, () => isStopped(prompt));
  }

  update(update: SessionUpdate): void {
    const { onUpdate } = this.prompt;
    switch (update.sessionUpdate) {
      case "agent_message_chunk":
      case "agent_thought_chunk": {
        const text = update.content.type === "text" ? update.content.text : `[${update.content.type}]`;
        const kind = update.sessionUpdate === "agent_message_chunk" ? "assistant.message" : "assistant.thought";
        if (this.#errorText !== undefined) this.#errorText = (this.#errorText + text).slice(0, 4000);
        else onUpdate({ type: "text", kind, text, message: update.messageId ?? undefined });
        break;
      }
      case "tool_call":
      case "tool_call_update":
        this.#tools.update(update);
        this.#settle.refresh();
        if (bears(update, this.quirks.unheardSubagent)) this.abandoned = unheard;
        break;
      case "plan":
        onUpdate({ type: "plan", steps: update.entries.map(({ content, status }) => ({ text: content, status })) });
        break;
      case "usage_update":
        onUpdate({ type: "context", used: update.used, size: update.size });
        break;
      case "session_info_update":
        if (textField(update._meta, "codex", "threadStatus", "type") === "systemError") this.#errorText ??= "";
        break;
    }
  }

  async permission({ toolCall, options }: RequestPermissionRequest, signal: AbortSignal) {
    let call = this.#tools.requested(toolCall);
    // Claude's request can overtake the update that holds the plan, and nobody can accept a plan unseen.
    for (let waitedMs = 0; call.kind === "switch_mode" && !planOf(call) && waitedMs < planWaitMs; waitedMs += pollMs) {
      await sleep(pollMs);
      call = this.#tools.requested({ toolCallId: call.toolCallId });
    }
    if (this.mcp && isOwnTool(call, this.mcp, this.quirks)) return toResponse({ decision: "allowed" }, options);
    return toResponse(await this.prompt.ask(toRequest(call, this.quirks), { cwd: cwdOf(call), signal }), options);
  }

  async elicitation(request: CreateElicitationRequest, signal: AbortSignal) {
    this.#tools.startPending();
    return toFormResponse(request, await this.prompt.ask(toQuestionRequest(request), { signal }));
  }

  close(): void {
    clearTimeout(this.#settle);
    this.#tools.closeAll();
  }

  outcome({ stopReason, ...rest }: PromptResponse): Outcome {
    const tokens = Counted.safeParse(rest).data?.usage;
    const cachedTokens = tokens?.cachedReadTokens ?? null;
    const uncached = (tokens?.cachedWriteTokens ?? 0) - (this.quirks.inputIncludesCached ? (cachedTokens ?? 0) : 0);
    const usage: Usage = {
      inputTokens: tokens ? tokens.inputTokens + uncached : null,
      cachedTokens,
      outputTokens: tokens?.outputTokens ?? null,
      costUsd: null,
      partial: (this.quirks.countsLastCallOnly && this.#tools.count > 0) || undefined,
    };
    const counted = { usage, remembered: true };
    if (this.prompt.signal.aborted) return { state: "interrupted", ...counted };
    const failure =
      this.#errorText === undefined ? stopFailures[stopReason] : classify(this.#errorText || "It failed.");
    return failure ? { state: "failed", failure, ...counted } : { state: "completed", ...counted };
  }
}
