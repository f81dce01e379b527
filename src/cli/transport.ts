import { type IncomingMessage, request } from "node:http";
import { type Caller, callerHeader } from "../contract/caller.ts";
import { BridgeError, type ErrorCode, errorCodes, systemCodeOf } from "../contract/errors.ts";
import type { DaemonAddress } from "../contract/local.ts";

export type Sending = { caller?: Caller; signal?: AbortSignal };

/** Nothing was listening, so the call certainly had no effect. */
export class Unreachable extends Error {}

function lost(): BridgeError {
  return new BridgeError(
    "daemon",
    "The daemon stopped before it had answered.",
    "See where things stand with `bridge ls`.",
  );
}

async function readAll(response: IncomingMessage): Promise<string> {
  let text = "";
  try {
    for await (const chunk of response) text += chunk;
  } catch {
    throw lost();
  }
  return text;
}

/** Server-sent events, as the daemon writes them. A broken connection ends the stream like a closed one. */
async function* readEvents(response: IncomingMessage): AsyncGenerator<unknown> {
  let pending = "";
  try {
    for await (const chunk of response) {
      const messages = (pending + chunk).split("\n\n");
      pending = messages.pop() ?? "";
      for (const message of messages) {
        // Comments, and the events that end a stream, start otherwise.
        if (message.startsWith("data: ")) yield JSON.parse(message.slice("data: ".length));
      }
    }
  } catch (error) {
    if (systemCodeOf(error) === undefined) throw error;
  }
}

/** Calls one procedure. This is node:http by hand because `fetch` alone would double the time that a command takes. */
export async function post(to: DaemonAddress, path: string, input: unknown, { caller, signal }: Sending = {}) {
  const headers = {
    authorization: `Bearer ${to.token}`,
    "content-type": "application/json",
    ...(caller && { [callerHeader]: Buffer.from(JSON.stringify(caller)).toString("base64") }),
  };
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    request(`${to.url}/api/${path}`, { method: "POST", headers, signal, agent: false }, resolve)
      .on("error", (error) => reject(systemCodeOf(error) === "ECONNREFUSED" ? new Unreachable() : lost()))
      .end(JSON.stringify(input));
  });
  response.setEncoding("utf8");
  if (response.headers["content-type"] === "text/event-stream") return readEvents(response);
  const text = await readAll(response);
  // Whoever holds that port now is not the daemon that wrote daemon.json.
  if (response.statusCode === 401 || !response.headers["content-type"]?.includes("json")) throw new Unreachable();
  const body = JSON.parse(text);
  if (response.statusCode === 200) return body;
  const { code, message, hint }: { code: ErrorCode; message: string; hint: string } = body.error;
  throw new BridgeError(code in errorCodes ? code : "failed", message, hint);
}
