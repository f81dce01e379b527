import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Failure } from "../../contract/entries.ts";
import { toBridgeError } from "../../contract/errors.ts";
import { withoutGitVariables } from "../../contract/git-environment.ts";
import { shellProvider } from "../../providers/catalog.ts";
import { locateProvider } from "../../providers/locate.ts";
import { ProviderFailure, type ProviderSession } from "../../providers/provider.ts";
import type { TurnRecord } from "../../trees/conversation/turns.ts";
import { type Core, progressTo } from "../core.ts";
import { ensureSetup, refreshChanges, type TurnCommands } from "../files/ready.ts";
import { withSighting } from "../history/append.ts";
import { divergenceAt } from "../history/divergence.ts";
import { ensureBudget, noteUnpriced } from "../workers/budget.ts";
import { checkWork } from "../workers/check.ts";
import { ActiveTurn } from "./active-turn.ts";
import { ask } from "./approvals.ts";
import { mentionedFiles } from "./attachments.ts";
import { closeTurn } from "./close-turn.ts";
import { compose } from "./compose.ts";
import { connect, noteSeen } from "./continuation.ts";
import { type Conversed, converse, summarize } from "./converse.ts";
import { withHint } from "./hints.ts";
import { type PlacedSession, place } from "./place.ts";
import { Recorder } from "./recorder.ts";

const retryMs = 1000;
const defaultIdleMs = 600_000;

/** One turn, from its message entering the conversation to its `turn.ended`. */
class TurnRun {
  readonly active: ActiveTurn;
  readonly #recorder: Recorder;
  readonly #prompt: string | null;
  readonly #provider: string;
  readonly #startedAt: number;
  #connected: ProviderSession | undefined;
  #idleMs = defaultIdleMs;

  constructor(
    private readonly core: Core,
    private turn: TurnRecord,
  ) {
    this.active = new ActiveTurn(turn.session, turn.id);
    this.#recorder = new Recorder(core, this.active);
    this.#prompt = turn.prompt;
    this.#provider = turn.provider ?? core.agents.get(turn.session).provider;
    this.#startedAt = core.clock.now();
  }

  async run(): Promise<void> {
    const { core, active, turn } = this;
    const timeout = turn.timeoutSeconds ? setTimeout(() => this.#timeOut(), turn.timeoutSeconds * 1000) : undefined;
    core.providers.wake(turn.session);
    let outcome: Conversed;
    try {
      const session = await this.#begin();
      outcome = await this.#work(session);
      if (outcome.state === "completed")
        await checkWork(core, active, session, this.#commands()).catch(this.#uncheckable);
    } catch (error) {
      const state = active.signal.aborted ? "interrupted" : "failed";
      outcome = { state, failure: state === "failed" ? this.#failureOf(error) : undefined, remembered: false };
    }
    clearTimeout(timeout);
    await this.#endSurely(outcome);
    core.providers.rest(turn.session, this.#idleMs);
  }

  /** Appends the message, even if the checkout turns out to be unusable: it was acknowledged. */
  async #begin(): Promise<PlacedSession> {
    const { core, active, turn } = this;
    const id = turn.session;
    core.environments.hold(id, core.environments.held(turn.id));
    core.environments.release(turn.id);
    active.env = await core.environments.of({}, id);
    const [placing] = await Promise.allSettled([place(core, id, this.#commands())]);
    const session = placing.status === "fulfilled" ? placing.value : undefined;
    const leaf = core.conversations.leaf(id);
    // This turn's stamps will cover a divergence, so it is found, and told, first.
    const divergence = leaf && (await divergenceAt(core, id, leaf, active.env));
    const [prompt, provider] = [this.#prompt, this.#provider];
    const mentioned =
      session && prompt && provider !== shellProvider
        ? mentionedFiles(prompt, core.workspace.get(session.worktree), this.#cwd(session))
        : [];
    this.turn = await withSighting(core, active, (sighting) => {
      const saved = mentioned.map((file) => core.conversations.attachments.save(id, file));
      const all = [...(turn.attachments ?? []), ...saved];
      const attachments = all.length > 0 ? all : undefined;
      const started = core.conversations.turns.start(turn.id, { provider, attachments, divergence, held: false });
      if (divergence?.state === "diverged") {
        core.store.outbox.announce({ type: "turn.diverged", session: id, turn: turn.id, divergence });
      }
      if (prompt !== null) {
        const body = { kind: "user.message", text: prompt, data: { provider, attachments } } as const;
        core.conversations.append(id, { body, sighting, turn: turn.id });
      }
      this.#adoptChoices();
      core.sessions.touch(id);
      return started;
    });
    if (placing.status === "rejected") throw placing.reason;
    return placing.value;
  }

  /** A new provider, model or plan mode stays. `shell` does not: the next message is prose again. */
  #adoptChoices(): void {
    if (this.#provider === shellProvider) return;
    const agent = this.core.agents.get(this.turn.session);
    const { model, plan = agent.plan } = this.turn;
    const kept = agent.provider === this.#provider ? agent : { model: null, context: null };
    const changes = { provider: this.#provider, model: model ?? kept.model, plan, context: kept.context };
    this.core.agents.update(agent.session, changes);
  }

  async #work(session: PlacedSession): Promise<Conversed> {
    const { core, active, turn } = this;
    const settings = core.settings();
    this.#idleMs = settings.provider_idle_seconds * 1000;
    const commands = this.#commands();
    await ensureSetup(core, session, commands);
    active.signal.throwIfAborted();
    const cwd = this.#cwd(session);
    const env = { ...withoutGitVariables(active.env), ...core.workspace.variables(session.worktree), PWD: cwd };
    const party = { core, active, recorder: this.#recorder };

    if (this.#provider === shellProvider) {
      const text = this.#prompt ?? "";
      if (turn.origin !== "person" && !(await commands.approve(text))) {
        throw new ProviderFailure({ kind: "command", message: "The command was not allowed." });
      }
      active.action = text;
      core.conversations.turns.update(turn.id, { continued: "fresh" });
      const provider = await core.providers.shell(session.id, cwd, env);
      return converse({ ...party, provider }, { blocks: [{ type: "text", text }] }, true);
    }
    await ensureBudget(core, active);
    const launch = locateProvider(this.#provider, { home: core.home, settings, env });
    const connection = await connect(core, active, { launch, cwd, env, signal: active.signal });
    const { provider } = connection;
    this.#connected = provider;
    const composed = await compose(core, turn, this.#prompt, connection);
    return turn.compact
      ? summarize({ ...party, provider }, composed)
      : converse({ ...party, provider }, composed, false);
  }

  /** Keeps trying while the disk is full, so that the session carries on by itself once there is room. */
  async #endSurely(outcome: Conversed): Promise<void> {
    const { core, active } = this;
    // Whatever is still waiting for an answer expires.
    active.interrupt();
    for (;;) {
      try {
        return await active.step(() => this.#end(outcome));
      } catch (error) {
        active.fault ??= error;
        const { message, hint } = toBridgeError(error);
        const { session, turn } = active;
        core.store.outbox.broadcast({ type: "turn.unrecorded", session, turn, text: `${message} ${hint}` });
        if (core.closing.signal.aborted) return;
        await sleep(retryMs);
      }
    }
  }

  async #end(reached: Conversed): Promise<void> {
    const { core, active, turn } = this;
    const { session } = turn;
    if (turn.state === "queued") return core.store.transaction(() => core.conversations.turns.hold(session));
    const outcome: Conversed = active.fault
      ? { ...reached, state: "failed", failure: this.#failureOf(active.fault), remembered: false }
      : reached;
    const { state, usage, remembered } = outcome;
    await this.#recorder.flush(state !== "completed" && this.#provider !== shellProvider);
    const { worktree, slug } = core.sessions.get(session);
    const failure =
      outcome.failure && withHint(core, outcome.failure, { slug, provider: this.#provider, env: active.env });
    if (worktree) await refreshChanges(core, worktree, active.env);
    const [provider, connected] = [this.#provider, this.#connected];
    const model = connected?.model ?? null;
    await withSighting(core, { ...active, full: true }, (sighting) => {
      if (usage?.costUsd === null) noteUnpriced(core, session, provider);
      const holdQueue = state !== "completed" && !active.yielded;
      const leaf = closeTurn(core, turn, { ...outcome, failure, holdQueue }, sighting);
      if (usage) core.agents.usage.record(session, { ...usage, provider, model });
      if (connected && remembered) noteSeen(core, session, provider, connected, leaf);
      // From here on the turn is over for everyone who hears of it.
      core.store.afterCommit(() => core.active.delete(session));
    });
    const span = { session, turn: turn.id, provider, model: model ?? undefined, usage, ok: state === "completed" };
    core.telemetry.record({ kind: "turn", ...span, startedAt: this.#startedAt, endedAt: core.clock.now() });
  }

  /** The work is done either way, and its result says that no check ran. */
  readonly #uncheckable = (err: unknown) => this.core.log.warn({ err }, "bridge: a worker's check could not run");

  #timeOut(): void {
    const text = `The turn was stopped at its timeout of ${this.turn.timeoutSeconds} s.`;
    progressTo(this.core, {}, this.turn.session)(text);
    this.active.interrupt();
  }

  #commands(): TurnCommands {
    const { core, active } = this;
    return {
      env: active.env,
      signal: active.signal,
      onProgress: progressTo(core, {}, active.session),
      byPerson: this.turn.origin === "person",
      approve: async (command) =>
        (await ask(core, active, { kind: "permission", title: command, command })).decision === "allowed",
    };
  }

  /** The subfolder may be untracked, or deleted since. */
  #cwd({ worktree, subfolder }: PlacedSession): string {
    const { path } = this.core.workspace.get(worktree);
    return existsSync(join(path, subfolder)) ? join(path, subfolder) : path;
  }

  #failureOf(error: unknown): Failure {
    if (error instanceof ProviderFailure) return error.failure;
    const { code, message, hint } = toBridgeError(error);
    if (code === "internal") this.core.log.error({ err: error }, "bridge: a turn failed unexpectedly");
    return { kind: code === "provider_missing" ? "provider" : "command", message, hint };
  }
}

export async function runTurn(core: Core, turn: TurnRecord): Promise<void> {
  const run = new TurnRun(core, turn);
  core.active.set(turn.session, run.active);
  try {
    await run.run();
  } finally {
    core.active.delete(turn.session);
    run.active.finish();
  }
}
