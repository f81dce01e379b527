import { type ClientLink, createORPCClient } from "@orpc/client";
import { RPCLink } from "@orpc/client/websocket";
import type { Api } from "../../contract/api.ts";
import { BridgeError } from "../../contract/errors.ts";
import { type DaemonHello, type PageHello, type PageProof, socketPath, statement } from "../../contract/handshake.ts";
import { inMiB, limits } from "../../contract/limits.ts";
import { Store } from "../state/store.ts";
import { sign, storedKey, storeToken } from "./token.ts";

/** `unproven`: something answers, but it and this browser hold no token in common. */
type Connection =
  { state: "connecting" | "down" | "unproven" } | { state: "up"; link: ClientLink<object>; request: string };

export const connection = new Store<Connection>({ state: "connecting" });

const retryMs = 750;
const handshakeMs = 10_000;

export const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

export const api: Api = createORPCClient({
  async call(path, input, options) {
    const current = connection.get();
    if (current.state !== "up") throw new BridgeError("daemon", "Bridge is not connected.", "Nothing was sent.");
    // The daemon would answer a larger frame by closing the socket.
    if (JSON.stringify(input).length > limits.requestBytes - 2 * limits.messageBytes) {
      throw new BridgeError("too_large", `A request may hold ${inMiB(limits.requestBytes)}.`, "Attach less.");
    }
    return current.link.call(path, input, options).catch((error) => {
      if (connection.get() === current) throw error;
      throw new BridgeError("daemon", "The connection was lost before the answer came.", "It may have been done.");
    });
  },
});

function next<Name extends "open" | "message">(socket: WebSocket, name: Name): Promise<WebSocketEventMap[Name]> {
  return new Promise((resolve, reject) => {
    socket.addEventListener(name, resolve, { once: true });
    socket.addEventListener("close", reject, { once: true });
    setTimeout(reject, handshakeMs);
  });
}

/** Connects, and connects again whenever the line drops. `onSignedIn` is called if the ticket was good. */
export async function stayConnected(firstTicket: string | undefined, onSignedIn: () => void): Promise<never> {
  let ticket = firstTicket;
  let build: number | undefined;

  async function shakeHands(socket: WebSocket): Promise<Connection> {
    await next(socket, "open");
    const nonce = crypto.randomUUID();
    socket.send(JSON.stringify({ nonce, ticket } satisfies PageHello));
    ticket = undefined;
    const hello: DaemonHello = JSON.parse((await next(socket, "message")).data);
    if (hello.token && firstTicket && build === undefined) await storeToken(hello.token).then(onSignedIn);
    const key = await storedKey();
    if (!key || hello.proof !== (await sign(key, statement("daemon", nonce, hello.nonce))))
      return { state: "unproven" };
    // After an upgrade this page's code, and the parts of it that it has yet to load, are gone.
    build ??= hello.builtAt;
    if (build !== hello.builtAt) location.reload();
    socket.send(JSON.stringify({ proof: await sign(key, statement("page", nonce, hello.nonce)) } satisfies PageProof));
    return { state: "up", link: new RPCLink({ connect: () => socket }), request: nonce };
  }

  for (;;) {
    const socket = new WebSocket(`ws://${location.host}${socketPath}`);
    const closed = new Promise<void>((resolve) => socket.addEventListener("close", () => resolve(), { once: true }));
    const outcome = await shakeHands(socket).catch((): Connection => ({ state: "down" }));
    if (outcome.state !== connection.get().state) connection.set(outcome);
    if (outcome.state === "up") await closed.then(() => connection.set({ state: "down" }));
    socket.close();
    await pause(outcome.state === "unproven" ? 4 * retryMs : retryMs);
  }
}

/** Runs `work` whenever there is a connection, again each time that it ends, until `signal` aborts. */
export async function whileConnected(work: () => Promise<void>, signal?: AbortSignal): Promise<void> {
  while (!signal?.aborted) {
    if (connection.get().state === "up")
      await work().then(
        () => pause(retryMs),
        () => pause(retryMs),
      );
    else {
      const changed = Promise.withResolvers<void>();
      const unsubscribe = connection.subscribe(changed.resolve);
      await changed.promise;
      unsubscribe();
    }
  }
}
