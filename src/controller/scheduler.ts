import { setTimeout as sleep } from "node:timers/promises";
import type { SessionId } from "../contract/ids.ts";
import type { Core } from "./core.ts";
import { runTurn } from "./turns/run-turn.ts";
import { mayWork } from "./workers/queue.ts";
import { deliverResults, settleWorker } from "./workers/results.ts";

const retryMs = 1000;

/**
 * Does whatever bridge.db says that a session is owed, one thing at a time. The outbox only says when to look,
 * so looking too often, or again after a crash, is safe.
 */
export class Scheduler {
  readonly #loops = new Map<SessionId, Promise<void>>();
  readonly #poked = new Set<SessionId>();

  constructor(private readonly core: Core) {}

  start(): void {
    this.core.store.outbox.listen((event) => {
      if (event.type === "turn.changed" && /^(queued|held|dropped)$/.test(event.state)) this.#poke(event.session);
      if (event.type === "worker.changed") for (const session of [event.worker, event.session]) this.#poke(session);
      // A forgotten worker may have held a lease.
      if (event.type === "session.forgotten") this.#pokeWorkers();
    });
    for (const turn of this.core.conversations.turns.open()) this.#poke(turn.session);
    for (const session of this.core.agents.workers.owedOrchestrators()) this.#poke(session);
    this.#pokeWorkers();
  }

  /** Resolves once nothing is running or owed. */
  async drain(): Promise<void> {
    while (this.#loops.size > 0) await Promise.all(this.#loops.values());
  }

  #pokeWorkers(): void {
    for (const worker of this.core.agents.workers.unsettled()) this.#poke(worker.session);
  }

  #poke(session: SessionId): void {
    this.#poked.add(session);
    if (this.#loops.has(session)) return;
    // Not at once: the listener runs inside someone else's commit.
    const loop = Promise.resolve().then(() => this.#loop(session));
    this.#loops.set(session, loop);
  }

  async #loop(session: SessionId): Promise<void> {
    const { core } = this;
    while (this.#poked.delete(session) && !core.closing.signal.aborted) {
      try {
        if (core.sessions.find(session) && (await this.#step(session))) this.#poked.add(session);
      } catch (err) {
        core.log.error({ err, session }, "bridge: could not carry a session on, and will try again");
        this.#poked.add(session);
        await sleep(retryMs);
      }
    }
    this.#loops.delete(session);
  }

  /** Returns whether there may be more to do. */
  async #step(session: SessionId): Promise<boolean> {
    const { core } = this;
    await deliverResults(core, session);
    const next = core.conversations.turns.next(session);
    if (!next) return settleWorker(core, session);
    if (!mayWork(core, session)) return false;
    await runTurn(core, next);
    return true;
  }
}
