import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Environment } from "../contract/caller.ts";
import { messageOf } from "../contract/errors.ts";
import type { Abilities } from "../contract/providers.ts";
import type { Outcome, Prompt, ProviderSession } from "./provider.ts";
import type { Family } from "./supervision.ts";

/** How long output may still arrive after the shell has exited, when a background job holds its pipe open. */
const drainMs = 100;

export const shellAbilities: Abilities = { models: [], commands: [], plan: false, images: false };

/** The built-in provider: runs each message as a command. It has no model and remembers nothing. */
export class ShellSession implements ProviderSession {
  readonly id = "";
  readonly alive = true;
  readonly model = null;
  readonly costUsd = 0;

  constructor(private readonly options: { family: Family; cwd: string; env: Environment }) {}

  async abilities() {
    return shellAbilities;
  }

  async prompt(prompt: Prompt): Promise<Outcome> {
    const failed = (message: string): Outcome => ({
      state: "failed",
      failure: { kind: "command", message },
      remembered: false,
    });
    try {
      const [code, signal] = await this.#run(prompt);
      if (prompt.signal.aborted) return { state: "interrupted", remembered: false };
      if (code === 0) return { state: "completed", remembered: false };
      return failed(signal ? `The command was ended by ${signal}.` : `The command exited with code ${code}.`);
    } catch (error) {
      return failed(`The command could not start: ${messageOf(error)}.`);
    }
  }

  close(): Promise<void> {
    return this.options.family.end();
  }

  async #run({ blocks, signal, onUpdate }: Prompt): Promise<unknown[]> {
    const { family, cwd, env } = this.options;
    const command = blocks.map((block) => (block.type === "text" ? block.text : "")).join("");
    // The command comes on stdin, where it has no size limit and is in no process list. One pipe for
    // both outputs keeps their order.
    const child = await family.spawn(["/bin/sh", "-c", 'exec 2>&1; eval "$(cat)" </dev/null'], cwd, env);
    const forward = (text: string) => onUpdate({ type: "text", kind: "assistant.message", text });
    child.stdout.setEncoding("utf8").on("data", forward);
    const exited = once(child, "exit");
    const closed = once(child, "close");
    child.stdin.end(command);
    let ending: Promise<void> | undefined;
    const stop = () => {
      ending = family.end().catch(() => {});
    };
    if (signal.aborted) stop();
    signal.addEventListener("abort", stop);
    const result = await exited;
    signal.removeEventListener("abort", stop);
    await Promise.all([ending, Promise.race([closed, sleep(drainMs)])]);
    child.stdout.off("data", forward).resume();
    return result;
  }
}
