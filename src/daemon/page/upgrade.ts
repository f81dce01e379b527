import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import type { AnyRouter } from "@orpc/server";
import { socketPath } from "../../contract/handshake.ts";
import { checkOrigin } from "../guard.ts";
import type { Access } from "./access.ts";
import type { Sockets } from "./socket.ts";

/** The server's `upgrade` listener. The WebSocket code is loaded by the first page, not by the daemon's start. */
export function upgrader(router: AnyRouter, access: () => Access) {
  let sockets: Promise<Sockets> | undefined;
  return async (request: IncomingMessage, stream: Duplex, head: Buffer): Promise<void> => {
    const refuse = (status: string) => void stream.end(`HTTP/1.1 ${status}\r\nconnection: close\r\n\r\n`);
    stream.on("error", () => stream.destroy());
    try {
      checkOrigin(request);
    } catch {
      return refuse("403 Forbidden");
    }
    if (request.url !== socketPath) return refuse("404 Not Found");
    sockets ??= import("./socket.ts").then(({ Sockets }) => new Sockets(router, access()));
    (await sockets).accept(request, stream, head);
  };
}
