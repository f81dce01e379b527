import type { Interface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { bold, type Output } from "./output.ts";

const typeAheadMs = 50;

/** Questions on the terminal, one at a time. */
export class Keyboard {
  #lines: Interface | undefined;
  #closed = false;
  #turn: Promise<unknown> = Promise.resolve();

  constructor(private readonly output: Output) {}

  get isPresent(): boolean {
    return process.stdin.isTTY && process.stderr.isTTY && !this.#closed;
  }

  /** Keeps the terminal for a dialogue. What was typed before it began answers nothing. */
  dialogue<T>(converse: () => Promise<T>): Promise<T> {
    const result = this.#turn.then(async () => {
      await this.#open();
      await sleep(typeAheadMs);
      return converse();
    });
    this.#turn = result.catch(() => {});
    return result;
  }

  /** Null if the input ends or `signal` aborts first. */
  async ask(prompt: string, signal?: AbortSignal): Promise<string | null> {
    const lines = await this.#open();
    if (signal?.aborted || this.#closed) return null;
    this.output.write(bold(`${prompt} `));
    return new Promise((resolve) => {
      const finish = (line?: unknown) => {
        lines.off("line", finish).off("close", finish);
        signal?.removeEventListener("abort", finish);
        // The terminal has echoed the newline of an answer.
        if (typeof line === "string") this.output.lineWasEnded();
        resolve(typeof line === "string" ? line.trim() : null);
      };
      lines.on("line", finish).on("close", finish);
      signal?.addEventListener("abort", finish);
    });
  }

  async agrees(question: string): Promise<boolean> {
    return /^y(es)?$/i.test((await this.ask(`${question} [y/N]`)) ?? "");
  }

  close(): void {
    this.#lines?.close();
  }

  async #open(): Promise<Interface> {
    const { createInterface } = await import("node:readline");
    // The terminal stays in its own line mode, where Ctrl-C is a signal as usual.
    this.#lines ??= createInterface({ input: process.stdin, terminal: false }).on("close", () => {
      this.#closed = true;
    });
    return this.#lines;
  }
}
