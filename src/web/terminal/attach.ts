import type { Terminal } from "@xterm/xterm";
import type { TerminalSubject } from "../../contract/web.ts";
import { api, whileConnected } from "../link/connection.ts";
import { problemOf } from "../link/problem.ts";

const maxWriteChars = 64 * 1024;

export type Attachment = { terminal?: string; ending?: string; error?: unknown };

/** Joins a screen to the daemon's terminal until `signal` aborts. The program runs on after that. */
export async function attach(
  screen: Terminal,
  subject: TerminalSubject,
  signal: AbortSignal,
  onChange: (state: Attachment) => void,
) {
  const { terminal, written } = await api.terminals.open({ subject, cols: screen.cols, rows: screen.rows });
  if (signal.aborted) return;
  onChange({ terminal });
  let offset = 0;
  let unsent = "";
  let isSending = false;

  screen.onResize((size) => void api.terminals.resize({ terminal, ...size }).catch(() => {}));
  screen.onData(async (typed) => {
    // Old output may hold questions to the terminal, which the screen would answer a second time.
    if (offset < written && typed.startsWith("\u001b")) return;
    unsent += typed;
    if (isSending) return;
    // One write at a time keeps the keys in order.
    for (isSending = true; unsent;) {
      const text = unsent.slice(0, maxWriteChars - Number((unsent.codePointAt(maxWriteChars - 1) ?? 0) > 0xffff));
      unsent = unsent.slice(text.length);
      await api.terminals.write({ terminal, text }).catch(() => {
        unsent = "";
      });
    }
    isSending = false;
  });

  const over = new AbortController();
  const end = (ending: string) => {
    over.abort();
    if (!signal.aborted) onChange({ ending });
  };
  const reading = AbortSignal.any([signal, over.signal]);
  await whileConnected(async () => {
    try {
      while (!reading.aborted) {
        const { text, next, exitCode } = await api.terminals.read({ terminal, after: offset }, { signal });
        await new Promise<void>((drawn) => screen.write(text, drawn));
        offset = next;
        if (exitCode !== null) end(`It exited with code ${exitCode}.`);
      }
    } catch (error) {
      if (problemOf(error).code === "not_found") end("This terminal has ended.");
    }
  }, reading);
}
