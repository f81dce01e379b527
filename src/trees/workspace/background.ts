import type { Log } from "../../system/log.ts";

/** Work that nobody waits for, until the daemon stops. */
export class Background {
  readonly #stop = new AbortController();
  readonly #jobs = new Set<Promise<unknown>>();

  constructor(private readonly log: Log) {}

  /** `failure` is the line to log if it fails. */
  start(failure: string, work: (signal: AbortSignal) => Promise<unknown>): void {
    if (this.#stop.signal.aborted) return;
    const job = work(this.#stop.signal)
      .catch((err) => this.log.warn({ err }, failure))
      .finally(() => this.#jobs.delete(job));
    this.#jobs.add(job);
  }

  async close(): Promise<void> {
    this.#stop.abort();
    await Promise.all(this.#jobs);
  }
}
