import { join } from "node:path";
import { BridgeError, messageOf } from "../contract/errors.ts";
import type { SessionId } from "../contract/ids.ts";
import type { Span, TraceSpan } from "../contract/spans.ts";
import type { Clock } from "../system/clock.ts";
import type { Log } from "../system/log.ts";
import { Thread } from "../system/thread.ts";
import type { spanJobs } from "./span-file.ts";

const defaultMaxBytes = 256 * 1024 * 1024;
export const maxQueuedSpans = 10_000;
const batchSpans = 500;
const batchDelayMs = 1000;
const threadIdleMs = 5000;

type TelemetryHealth = { queued: number; dropped: number; failure: { since: string; message: string } | null };

/** Collects spans for bridge-telemetry.db, which only its own thread opens. Nothing here can fail a caller's work. */
export class Telemetry {
  readonly #thread = new Thread<typeof spanJobs>("telemetry", { idleMs: threadIdleMs });
  readonly #file: string;
  #queue: Span[] = [];
  #dropped = 0;
  #failure: TelemetryHealth["failure"] = null;
  #timer: NodeJS.Timeout | undefined;
  #flushing: Promise<void> | undefined;
  #closed = false;

  constructor(private readonly options: { home: string; clock: Clock; log: Log; maxBytes?: number }) {
    this.#file = join(options.home, "bridge-telemetry.db");
  }

  /** Call only once the change that `span` describes has committed. Never throws or waits. */
  record(span: Span): void {
    if (this.#closed) return;
    if (this.#queue.length < maxQueuedSpans) this.#queue.push(span);
    else this.#dropped++;
    this.#timer ??= setTimeout(() => void this.flush(), batchDelayMs).unref();
  }

  /** Writes what is queued. What cannot be written stays queued until the next span or read; this never rejects. */
  flush(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#flushing ??= this.#writeQueue().finally(() => {
      this.#flushing = undefined;
    });
    return this.#flushing;
  }

  async read(session: SessionId, limit: number): Promise<TraceSpan[]> {
    await this.flush();
    try {
      return await this.#thread.call("read", { file: this.#file, session, limit }, this.#warn);
    } catch (error) {
      throw new BridgeError(
        "failed",
        `Could not read ${this.#file}: ${messageOf(error)}.`,
        "Close whatever holds that file, or delete it: it holds only timings, and your history is not affected.",
      );
    }
  }

  /** Drops a session's spans if the file allows it. They hold no text, so a failure is only logged. */
  async forget(session: SessionId): Promise<void> {
    await this.flush();
    this.#queue = this.#queue.filter((span) => span.session !== session);
    await this.#thread.call("forget", { file: this.#file, session }, this.#warn).catch(this.#noteFailure);
  }

  health(): TelemetryHealth {
    return { queued: this.#queue.length, dropped: this.#dropped, failure: this.#failure };
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.flush();
    await this.#thread.end();
  }

  async #writeQueue(): Promise<void> {
    const maxBytes = this.options.maxBytes ?? defaultMaxBytes;
    try {
      while (this.#queue.length > 0) {
        const spans = this.#queue.slice(0, batchSpans);
        await this.#thread.call("write", { file: this.#file, maxBytes, spans }, this.#warn);
        this.#queue.splice(0, spans.length);
        this.#failure = null;
        // Spans that came meanwhile wait for their own timer, so that batches stay large.
        if (spans.length < batchSpans && this.#timer) return;
      }
    } catch (error) {
      this.#noteFailure(error);
    }
  }

  readonly #noteFailure = (error: unknown): void => {
    if (this.#failure) return;
    this.#failure = { since: new Date(this.options.clock.now()).toISOString(), message: messageOf(error) };
    this.#warn(this.#failure.message);
  };

  readonly #warn = (problem: string): void => this.options.log.warn({ problem }, "bridge: telemetry");
}
