import { setTimeout as sleep } from "node:timers/promises";
import type {
  AgentCapabilities,
  NewSessionRequest,
  PromptRequest,
  SessionNotification,
} from "@agentclientprotocol/sdk/unstable";
import { version } from "../../contract/build.ts";
import type { Environment } from "../../contract/caller.ts";
import type { Failure } from "../../contract/entries.ts";
import { messageOf } from "../../contract/errors.ts";
import type { Abilities } from "../../contract/providers.ts";
import type { Launch } from "../locate.ts";
import { isStopped, type Outcome, type Prompt, ProviderFailure, type ProviderSession } from "../provider.ts";
import type { Family } from "../supervision.ts";
import { Controls } from "./controls.ts";
import { Exchange, type McpServer } from "./exchange.ts";
import { answeredFailure } from "./failures.ts";
import { AcpProcess, type Listener } from "./process.ts";

export type Opening = {
  launch: Launch;
  family: Family;
  cwd: string;
  env: Environment;
  mcp?: McpServer;
  /** The provider session to carry on, with the cumulative cost that it last reported. */
  resume?: { id: string; costUsd: number };
  startMs: number;
  signal: AbortSignal;
};

/** How long a provider gets to honour a cancel before its processes are ended. */
const cancelGraceMs = 3000;
const commandsGraceMs = 1500;

export class AcpSession implements ProviderSession {
  id = "";
  costUsd = 0;
  readonly #process: AcpProcess;
  readonly #controls: Controls;
  #capabilities: AgentCapabilities = {};
  #exchange: Exchange | undefined;
  /** What it has cost since the last outcome; null until it reports any cost. */
  #uncharged: number | null = null;
  #hung = false;

  /** Starts the program and opens a session in it. Throws a ProviderFailure, having left no process. */
  static async open(opening: Opening): Promise<AcpSession> {
    const { launch, family, cwd, env, signal, startMs } = opening;
    const child = await family.spawn(launch.command, cwd, { ...env, ...launch.env }).catch(async (error) => {
      await family.end();
      throw new ProviderFailure({ kind: "provider", message: `${launch.name} could not start: ${messageOf(error)}.` });
    });
    const session = new AcpSession(opening, (listener) => new AcpProcess(child, family, listener));
    const giveUp = () => void session.close().catch(() => {});
    const timer = setTimeout(() => {
      session.#hung = true;
      giveUp();
    }, startMs);
    if (signal.aborted) giveUp();
    signal.addEventListener("abort", giveUp);
    try {
      await session.#handshake();
      return session;
    } catch (error) {
      const failure = await session.#explain(error);
      await session.close();
      throw new ProviderFailure(failure);
    } finally {
      clearTimeout(timer);
      signal.removeEventListener("abort", giveUp);
    }
  }

  private constructor(
    private readonly opening: Opening,
    connect: (listener: Listener) => AcpProcess,
  ) {
    this.#controls = new Controls(opening.launch.name, opening.launch.quirks);
    // Outside a turn there is nobody to ask, and no answer is never a yes.
    this.#process = connect({
      update: (notification) => this.#update(notification),
      permission: async (request, signal) =>
        this.#exchange?.permission(request, signal) ?? { outcome: { outcome: "cancelled" } },
      elicitation: async (request, signal) => this.#exchange?.elicitation(request, signal) ?? { action: "cancel" },
    });
  }

  get alive(): boolean {
    return this.#process.alive;
  }

  get model(): string | null {
    return this.#controls.model;
  }

  async abilities(): Promise<Abilities> {
    // Commands come in a notification of their own, some time after the session opens.
    for (let waitedMs = 0; !this.#controls.commands && waitedMs < commandsGraceMs; waitedMs += 25) await sleep(25);
    return {
      models: this.#controls.models,
      commands: this.#controls.commands ?? [],
      plan: this.opening.launch.quirks.planning !== undefined,
      images: this.#capabilities.promptCapabilities?.image ?? false,
    };
  }

  async prompt(prompt: Prompt): Promise<Outcome> {
    const { quirks } = this.opening.launch;
    const exchange = new Exchange(prompt, quirks, this.opening.mcp);
    let forced: NodeJS.Timeout | undefined;
    const cancel = () => {
      this.#process.agent.notify("session/cancel", { sessionId: this.id }).catch(() => {});
      forced = setTimeout(() => void this.close().catch(() => {}), cancelGraceMs);
    };
    prompt.signal.addEventListener("abort", cancel);
    let outcome: Outcome;
    try {
      outcome = await this.#send(prompt, exchange);
    } catch (error) {
      const failure = exchange.abandoned ?? (await this.#explain(error));
      const remembered = this.alive && this.#exchange === exchange && /^(rate_limit|network)$/.test(failure.kind);
      outcome = prompt.signal.aborted ? { state: "interrupted", remembered } : { state: "failed", failure, remembered };
    } finally {
      clearTimeout(forced);
      prompt.signal.removeEventListener("abort", cancel);
      this.#exchange = undefined;
      exchange.close();
    }
    if (isStopped(prompt) && quirks.cancelLeavesCommands) await this.close().catch(() => {});
    const costUsd = this.#uncharged;
    this.#uncharged &&= 0;
    return {
      ...outcome,
      usage: { inputTokens: null, cachedTokens: null, outputTokens: null, ...outcome.usage, costUsd },
    };
  }

  close(): Promise<void> {
    return this.#process.close();
  }

  async #send(prompt: Prompt, exchange: Exchange): Promise<Outcome> {
    if (prompt.blocks.some((block) => block.type === "image") && !this.#capabilities.promptCapabilities?.image) {
      const message = `${this.opening.launch.name} does not take images.`;
      throw new ProviderFailure({ kind: "provider", message, hint: "Rewind, and send the message without them." });
    }
    await this.#controls.apply(this.#process, this.id, prompt);
    prompt.signal.throwIfAborted();
    this.#exchange = exchange;
    const request: PromptRequest = { sessionId: this.id, prompt: prompt.blocks };
    return exchange.outcome(await this.#process.agent.request("session/prompt", request));
  }

  async #handshake(): Promise<void> {
    const { agent } = this.#process;
    const { cwd, mcp, resume } = this.opening;
    const { agentCapabilities } = await agent.request("initialize", {
      protocolVersion: 1,
      clientInfo: { name: "bridge", version },
      clientCapabilities: { elicitation: { form: {} } },
    });
    this.#capabilities = agentCapabilities ?? {};
    const headers = [{ name: "Authorization", value: `Bearer ${mcp?.token}` }];
    const servers = mcp && this.#capabilities.mcpCapabilities?.http ? [mcp] : [];
    const place: NewSessionRequest = {
      cwd,
      mcpServers: servers.map(({ name, url }) => ({ type: "http" as const, name, url, headers })),
    };
    if (!resume) {
      const opened = await agent.request("session/new", place);
      this.id = opened.sessionId;
      return this.#controls.opened(opened);
    }
    this.id = resume.id;
    this.costUsd = resume.costUsd;
    const request = { ...place, sessionId: resume.id };
    // A load replays old history as updates. No exchange is open, so none of it is recorded again.
    this.#controls.opened(
      await (this.#capabilities.sessionCapabilities?.resume
        ? agent.request("session/resume", request)
        : agent.request("session/load", request)),
    );
  }

  #update({ sessionId, update }: SessionNotification): void {
    if (this.id && sessionId !== this.id) return;
    this.#controls.notice(update);
    if (update.sessionUpdate === "usage_update" && update.cost?.currency === "USD") {
      const { amount } = update.cost;
      // A running total, which starts again when a provider could not save it. A crash may report a zero.
      this.#uncharged = (this.#uncharged ?? 0) + (amount >= this.costUsd ? amount - this.costUsd : amount);
      this.costUsd = amount || this.costUsd;
    }
    this.#exchange?.update(update);
    if (this.#exchange?.abandoned) void this.close().catch(() => {});
  }

  async #explain(error: unknown): Promise<Failure> {
    if (error instanceof ProviderFailure) return error.failure;
    const { launch, startMs } = this.opening;
    const answered = this.alive ? answeredFailure(error) : undefined;
    if (answered) return answered;
    const late = this.#hung ? `did not start within ${startMs / 1000} s, and ` : "";
    const cause = await this.#process.postMortem(`stopped answering (${messageOf(error)})`);
    return { kind: "provider", message: `${launch.name} ${late}${cause}` };
  }
}
