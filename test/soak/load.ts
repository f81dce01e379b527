import { setTimeout as sleep } from "node:timers/promises";
import { steps } from "../support/sandbox.ts";

const maxSessions = 8;

/** Users at work. Each message carries a word of its own, by which the checkers can follow it. */
export class Load {
  /** The words of the messages that the daemon acknowledged. */
  acknowledged = [];
  /** Every event that a follower received, across all restarts. */
  events = [];
  sessions = [];
  /** Answers that no fault excuses. */
  surprises = [];
  #words = 0;
  #stopped = new AbortController();
  #clients;

  constructor(box, random) {
    Object.assign(this, { box, random });
    this.#clients = [this.#follow(), this.#approve(), this.#work(), this.#work(), this.#work()];
  }

  /** Calls under way are awaited, since the daemon would finish an abandoned one behind the wind-down. */
  async stop() {
    this.#stopped.abort();
    await Promise.all(this.#clients);
  }

  async #repeat(pauseMs, action) {
    while (!this.#stopped.signal.aborted) {
      await action().catch((error) => error.code === "internal" && this.surprises.push(error.message));
      await sleep(pauseMs);
    }
  }

  #follow() {
    return this.#repeat(50, async () => {
      const after = this.events.at(-1)?.seq ?? 0;
      for await (const event of await this.box.api("events/follow", { after }, { signal: this.#stopped.signal })) {
        if (event.seq) this.events.push({ seq: event.seq, type: event.type, entryId: event.entryId });
      }
    });
  }

  #approve() {
    return this.#repeat(100, async () => {
      for (const { id } of (await this.box.api("approvals/list")).approvals)
        await this.box.api("approvals/approve", { approval: id });
    });
  }

  async #say(procedure, input, provider = this.random.pick(["shell", "shell", "scripted"])) {
    const word = `word${++this.#words}x`;
    const pause = this.random.pick([0, 0, 0.3]);
    const approval = { ask: { kind: "execute", rawInput: { command: "make" } } };
    const prompt =
      provider === "shell"
        ? `echo ${word} >> $HOME/ran; echo ${word} > ${input.scope?.[0] ?? "a.txt"}; echo out; sleep ${pause}`
        : steps({ say: word }, { write: [input.scope?.[0] ?? "a.txt", word] }, approval, { sleep: pause * 1000 });
    const answer = await this.box.api(procedure, { prompt, provider, providers: [provider], ...input });
    if (answer.decision !== "refuse") this.acknowledged.push(word);
    return answer;
  }

  #work() {
    const { pick, below } = this.random;
    const worker = async (session, procedure) => {
      const { workers } = await this.box.api("workers/list", { session });
      const chosen = pick(workers.filter(({ state, holdsLease }) => holdsLease || state === "queued"));
      if (chosen) await this.box.api(procedure, { worker: chosen.id });
    };
    const send = (session) => this.#say("turns/send", { session, now: below(6) === 0 });
    const actions = [
      ...[send, send, send, send],
      (session) => this.#say("workers/delegate", { session, scope: [pick(["w1", "w2"])] }),
      (session) => worker(session, "workers/adopt"),
      (session) => worker(session, "workers/cancel"),
      (session) => this.box.api("conversation/rewind", { session }),
      (session) => this.box.api(pick(["sessions/stop", "sessions/end"]), { session }),
      (session) => this.box.api("queue/resume", { session }),
      (session) => this.box.api("files/commit", { session, message: "work" }),
      (session) => this.box.api("worktrees/reclaim", { worktree: session }),
    ];
    return this.#repeat(30, async () => {
      if (this.sessions.length >= 3 && below(40) > 0) return pick(actions)(pick(this.sessions.slice(-maxSessions)));
      this.sessions.push((await this.#say("turns/run", {})).turns[0].session);
    });
  }
}
