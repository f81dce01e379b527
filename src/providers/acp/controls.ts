import type { SessionConfigOption, SessionModeState, SessionUpdate } from "@agentclientprotocol/sdk/unstable";
import type { Abilities } from "../../contract/providers.ts";
import type { Quirks, Stance } from "../catalog.ts";
import { ProviderFailure } from "../provider.ts";
import type { AcpProcess } from "./process.ts";
import { field, textField } from "./tool-calls.ts";

export type Opened = { modes?: SessionModeState | null; configOptions?: SessionConfigOption[] | null };

type Wanted = { model: string | null; plan: boolean };

/** A provider session's mode, model and commands: what it offers, what is set, and how to change that. */
export class Controls {
  commands: Abilities["commands"] | undefined;
  #options: SessionConfigOption[] = [];
  /** Unknown until Bridge has set it: a resumed session may report one mode and be in another. */
  #mode: string | undefined;
  #modelList: Abilities["models"] = [];
  #listedModel: string | undefined;
  #requestedModel: string | null = null;

  constructor(
    private readonly name: string,
    private readonly quirks: Quirks,
  ) {}

  opened(response: Opened): void {
    this.#options = response.configOptions ?? [];
    const listed = field(response, "models", "availableModels");
    this.#modelList = (Array.isArray(listed) ? listed : []).map((model) => ({
      id: textField(model, "modelId") ?? "",
      name: textField(model, "name") ?? "",
    }));
    this.#listedModel = textField(response, "models", "currentModelId");
  }

  notice(update: SessionUpdate): void {
    if (update.sessionUpdate === "current_mode_update" && this.#mode) this.#mode = update.currentModeId;
    if (update.sessionUpdate === "config_option_update") this.#options = update.configOptions;
    if (update.sessionUpdate === "available_commands_update") {
      this.commands = update.availableCommands.map(({ name, description }) => ({ name, description }));
    }
  }

  get model(): string | null {
    return textField(this.#option("model"), "currentValue") ?? this.#listedModel ?? null;
  }

  get models(): Abilities["models"] {
    const option = this.#option("model");
    if (option?.type !== "select") return this.#modelList;
    return option.options
      .flatMap((item) => ("options" in item ? item.options : [item]))
      .map(({ value, name }) => ({ id: value, name }));
  }

  async apply(process: AcpProcess, sessionId: string, { model, plan }: Wanted): Promise<void> {
    await this.#take(process, sessionId, (plan ? this.quirks.planning : this.quirks.asking) ?? {});
    if (!model || model === this.model || model === this.#requestedModel) return;
    try {
      if (this.#option("model")) await this.#setOption(process, sessionId, "model", model);
      else {
        await process.agent.request("session/set_model", { sessionId, modelId: model });
        this.#listedModel = model;
      }
      this.#requestedModel = model;
    } catch (error) {
      if (!process.alive) throw error;
      const offered = this.models.map(({ id }) => id).join(", ");
      throw new ProviderFailure({
        kind: "provider",
        message: `${this.name} did not accept the model "${model}".`,
        hint: offered ? `Pass --model with one of: ${offered}.` : "It offers no choice of model.",
      });
    }
  }

  async #take(process: AcpProcess, sessionId: string, { mode, options = {} }: Stance): Promise<void> {
    if (mode && mode !== this.#mode) {
      await process.agent.request("session/set_mode", { sessionId, modeId: mode });
      this.#mode = mode;
    }
    for (const [id, value] of Object.entries(options)) {
      if (this.#option(id)?.currentValue !== value) await this.#setOption(process, sessionId, id, value);
    }
  }

  async #setOption(process: AcpProcess, sessionId: string, configId: string, value: string): Promise<void> {
    const response = await process.agent.request("session/set_config_option", { sessionId, configId, value });
    this.#options = response.configOptions;
  }

  #option(id: string): SessionConfigOption | undefined {
    return this.#options.find((option) => option.id === id);
  }
}
