import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { once } from "node:events";
import { Readable, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import {
  type CreateElicitationRequest,
  type CreateElicitationResponse,
  client,
  ndJsonStream,
  type RequestPermissionRequest,
  type RequestPermissionResponse,
  type SessionNotification,
} from "@agentclientprotocol/sdk/unstable";
import { limits } from "../../contract/limits.ts";
import type { Family } from "../supervision.ts";

export type Listener = {
  update(notification: SessionNotification): void;
  permission(request: RequestPermissionRequest, signal: AbortSignal): Promise<RequestPermissionResponse>;
  elicitation(request: CreateElicitationRequest, signal: AbortSignal): Promise<CreateElicitationResponse>;
};

const stderrChars = 2000;
const exitGraceMs = 300;

/** An ACP program on the other end of a pipe. */
export class AcpProcess {
  readonly #connection;
  readonly #exited: Promise<string>;
  #stderr = "";
  #closing: Promise<void> | undefined;

  constructor(
    private readonly child: ChildProcessWithoutNullStreams,
    private readonly family: Family,
    listener: Listener,
  ) {
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      this.#stderr = (this.#stderr + text).slice(-stderrChars);
    });
    const input = Readable.toWeb(child.stdout) as ReadableStream<Uint8Array>;
    this.#connection = client({ name: "bridge" })
      .onRequest("session/request_permission", ({ params, signal }) => listener.permission(params, signal))
      .onRequest("elicitation/create", ({ params, signal }) => listener.elicitation(params, signal))
      .onNotification("session/update", ({ params }) => listener.update(params))
      .connect(ndJsonStream(Writable.toWeb(child.stdin), input, { maxMessageBytes: limits.providerLineBytes }));
    this.#exited = once(child, "exit").then(([code, signal]) =>
      signal ? `was ended by ${signal}` : `exited with code ${code}`,
    );
    // An inner process may hold the pipe open after the adapter has gone.
    void this.#exited.then(() => sleep(100)).then(() => this.#connection.close());
  }

  get agent() {
    return this.#connection.agent;
  }

  get alive(): boolean {
    return (
      !this.#closing && !this.#connection.signal.aborted && (this.child.exitCode ?? this.child.signalCode) === null
    );
  }

  /** Why it stopped answering, with the end of its stderr. */
  async postMortem(fallback: string): Promise<string> {
    const cause = await Promise.race([this.#exited, sleep(exitGraceMs, fallback)]);
    const stderr = this.#stderr.trim();
    return stderr ? `${cause}. Its last output:\n${stderr}` : `${cause}.`;
  }

  /** Closes stdin, so that it can save its session, and then ends whatever is left. */
  close(): Promise<void> {
    this.#closing ??= (async () => {
      await this.family.census();
      this.#connection.close();
      this.child.stdin.end();
      await Promise.race([this.#exited, sleep(exitGraceMs)]);
      await this.family.end();
    })();
    return this.#closing;
  }
}
