import { randomBytes } from "node:crypto";
import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import type { AnyRouter } from "@orpc/server";
import { RPCHandler } from "@orpc/server/websocket";
import { type WebSocket, WebSocketServer } from "ws";
import { z } from "zod";
import { builtAt } from "../../contract/build.ts";
import { type DaemonHello, statement, unprovenCode } from "../../contract/handshake.ts";
import { limits } from "../../contract/limits.ts";
import { checkToken } from "../guard.ts";
import type { RequestContext } from "../router.ts";
import type { Access } from "./access.ts";

/** All that a socket may cost before its page has proved itself. */
const handshakeMs = 10_000;
const handshakeBytes = 4096;

const Hello = z.object({ nonce: z.string().min(16).max(100), ticket: z.string().max(100).optional() });
const Proof = z.object({ proof: z.string() });

/** Serves the contract to pages, each over one WebSocket. */
export class Sockets {
  readonly #server = new WebSocketServer({ noServer: true, maxPayload: limits.requestBytes });
  readonly #handler: RPCHandler<RequestContext>;

  constructor(
    router: AnyRouter,
    private readonly access: Access,
  ) {
    this.#handler = new RPCHandler(router);
  }

  accept(request: IncomingMessage, stream: Duplex, head: Buffer): void {
    this.#server.handleUpgrade(request, stream, head, (socket) => {
      // The library closes the socket itself, with a code that says why. Ending it here could lose that code.
      socket.on("error", () => {});
      const deadline = setTimeout(() => socket.terminate(), handshakeMs).unref();
      let bytes = 0;
      const meter = (chunk: Buffer) => {
        bytes += chunk.length;
        if (bytes > handshakeBytes) socket.terminate();
      };
      stream.on("data", meter);
      this.#shakeHands(socket, (nonce) => {
        clearTimeout(deadline);
        stream.off("data", meter);
        this.#serve(socket, nonce);
      });
    });
  }

  /** Callbacks, not promises: the first call may arrive in the same packet as the proof. */
  #shakeHands(socket: WebSocket, onProven: (pageNonce: string) => void): void {
    const expect = <T>(schema: z.ZodType<T>, handle: (message: T) => void) =>
      socket.once("message", (data) => {
        try {
          handle(schema.parse(JSON.parse(data.toString())));
        } catch {
          socket.close(unprovenCode, "The token is missing or wrong.");
        }
      });
    expect(Hello, ({ nonce: pageNonce, ticket }) => {
      const nonce = randomBytes(16).toString("hex");
      const proof = this.access.sign(statement("daemon", pageNonce, nonce));
      const token = ticket === undefined ? undefined : this.access.redeem(ticket);
      socket.send(JSON.stringify({ nonce, proof, builtAt, token } satisfies DaemonHello));
      expect(Proof, (answer) => {
        checkToken(answer.proof, this.access.sign(statement("page", pageNonce, nonce)));
        onProven(pageNonce);
      });
    });
  }

  /** The page's nonce doubles as the id that picks its `progress` events out of the stream. */
  #serve(socket: WebSocket, request: string): void {
    const closed = new AbortController();
    const context = { request, closed: closed.signal };
    // oRPC awaits this, so a page that reads slowly slows its own streams instead of filling the daemon's memory.
    const peer = { send: (data: string | Uint8Array) => new Promise((sent) => socket.send(data, sent)) };
    socket.on("message", (data: Buffer<ArrayBuffer>, isBinary) => {
      this.#handler.message(peer, isBinary ? data : data.toString(), { context }).catch(() => socket.terminate());
    });
    socket.once("close", () => {
      closed.abort();
      this.#handler.close(peer).catch(() => {});
    });
  }
}
