import type { Environment } from "../../contract/caller.ts";
import type { LiveEvent } from "../../contract/events.ts";
import type { ApprovalId, SessionId, TurnId } from "../../contract/ids.ts";
import type { Reply } from "../../providers/provider.ts";
import type { Verdict } from "../../trees/agent/permissions.ts";

export type Waiter = { judge(): Verdict; resolve(reply: Reply): void };

/** What is known only in memory about a turn that is running. */
export class ActiveTurn {
  readonly #abort = new AbortController();
  #steps: Promise<unknown> = Promise.resolve();
  #finish = () => {};
  /** Resolves once the turn's end is on record. */
  readonly done = new Promise<void>((resolve) => (this.#finish = resolve));
  readonly signal = this.#abort.signal;
  readonly waiters = new Map<ApprovalId, Waiter>();
  env: Environment = {};
  /** What it is doing now, for the session list. */
  action: string | undefined;
  /** Set when it was interrupted to let another message through, which leaves the queue running. */
  yielded = false;
  /** What went wrong while recording it, if anything did. */
  fault: unknown;
  /** The text that is streaming now, for a client that has just connected. */
  streaming: () => LiveEvent | undefined = () => undefined;
  /** Turns that text into an entry. Call from a step. */
  flush: () => Promise<void> = async () => {};
  /** Cuts the provider's present work short, and tells it something, within the same turn. */
  steer: (text: string) => void = () => {};

  constructor(
    readonly session: SessionId,
    readonly turn: TurnId,
  ) {}

  /** Runs `step` after all that the provider reported before now has been recorded. */
  step<T>(step: () => T | Promise<T>): Promise<T> {
    const result = this.#steps.then(step);
    this.#steps = result.catch(() => {});
    return result;
  }

  /** A turn that cannot be recorded must not go on. */
  fail(fault: unknown): void {
    this.fault ??= fault;
    this.interrupt();
  }

  interrupt(): void {
    this.#abort.abort();
  }

  finish(): void {
    this.#finish();
  }
}
