import type { EntryBody } from "../../contract/entries.ts";
import { limits } from "../../contract/limits.ts";
import type { Update } from "../../providers/provider.ts";
import { ClippedText } from "../../system/clipped-text.ts";
import type { Draft } from "../../trees/conversation/drafts.ts";
import type { Core } from "../core.ts";
import { append } from "../history/append.ts";
import type { ActiveTurn } from "./active-turn.ts";

type Stream = { kind: Draft["kind"]; message?: string; text: ClippedText };

/** Turns a provider's updates into entries, in the order they came. */
export class Recorder {
  readonly #tools = new Map<string, { tool: string; startedAt: number }>();
  #stream: Stream | undefined;
  #lastPlan = "";

  constructor(
    private readonly core: Core,
    private readonly active: ActiveTurn,
  ) {
    active.flush = () => this.flush();
    active.streaming = () => {
      const stream = this.#stream;
      return stream && { type: "text", session: active.session, kind: stream.kind, offset: 0, text: stream.text.head };
    };
  }

  readonly record = (update: Update): void => {
    const at = this.core.clock.now();
    this.active.step(() => this.#record(update, at)).catch((fault) => this.active.fail(fault));
  };

  /** If the entry cannot be written, the text stays here for the next try. */
  async flush(partial = false): Promise<void> {
    const stream = this.#stream;
    if (!stream) return;
    const body = { kind: stream.kind, text: `${stream.text}`, data: partial ? { partial } : {} };
    await append(this.core, this.active, body, () => {
      this.core.conversations.drafts.take(this.active.session);
      this.core.store.afterCommit(() => {
        this.#stream = undefined;
      });
    });
  }

  async #record(update: Update, at: number): Promise<void> {
    const { core, active } = this;
    switch (update.type) {
      case "text":
        return this.#addText(update);
      case "context":
        return core.agents.update(active.session, { context: { used: update.used, size: update.size } });
      case "tool.start": {
        const { call, tool, title, input, paths } = update;
        this.#tools.set(call, { tool, startedAt: at });
        active.action = title;
        return this.#append({ kind: "tool.call", text: title, data: { call, tool, input, paths } });
      }
      case "tool.end": {
        const { call, status, output, exitCode, edits } = update;
        await this.#append({ kind: "tool.result", text: output, data: { call, status, exitCode, edits } });
        const { session, turn } = active;
        const started = this.#tools.get(call) ?? { startedAt: at };
        this.#tools.delete(call);
        active.action = undefined;
        return core.telemetry.record({
          kind: "tool",
          session,
          turn,
          ...started,
          endedAt: at,
          ok: status === "completed",
        });
      }
      case "plan": {
        const text = update.steps
          .map((step) => `- [${step.status === "completed" ? "x" : " "}] ${step.text}`)
          .join("\n");
        if (JSON.stringify(update.steps) === this.#lastPlan) return;
        this.#lastPlan = JSON.stringify(update.steps);
        return this.#append({ kind: "plan", text, data: { steps: update.steps } });
      }
    }
  }

  async #append(body: EntryBody): Promise<void> {
    await this.flush();
    await append(this.core, this.active, body);
  }

  async #addText({ kind, text, message }: Extract<Update, { type: "text" }>): Promise<void> {
    if (!text) return;
    if (this.#stream && (this.#stream.kind !== kind || this.#stream.message !== message)) await this.flush();
    this.#stream ??= { kind, message, text: new ClippedText(limits.entryTextBytes) };
    const stream = this.#stream;
    const { session } = this.active;
    const offset = stream.text.head.length;
    const shown = stream.text.add(text);
    if (shown) this.core.store.outbox.broadcast({ type: "text", session, kind, offset, text: shown });
    const read = () => ({ kind, text: `${stream.text}` });
    this.core.conversations.drafts.changed(session, { read, onFault: (fault) => this.active.fail(fault) });
  }
}
