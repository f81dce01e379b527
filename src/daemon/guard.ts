import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { BridgeError } from "../contract/errors.ts";

/** Any port, because an SSH tunnel may end on another one. */
const loopbackHost = /^(localhost|127\.0\.0\.1|\[::1\])(:\d{1,5})?$/i;

/** Refuses what a web page could send: through a name that it controls, or from another origin, loopback or not. */
export function checkOrigin({ headers: { host = "", origin } }: IncomingMessage): void {
  if (loopbackHost.test(host) && (origin === undefined || origin.toLowerCase() === `http://${host.toLowerCase()}`))
    return;
  throw new BridgeError(
    "forbidden",
    "Bridge answers only its own page, on a loopback address.",
    "Run `bridge` to open it.",
  );
}

export function bearerOf({ headers }: IncomingMessage): string {
  return /^Bearer (.+)$/i.exec(headers.authorization ?? "")?.[1] ?? "";
}

export function checkToken(given: string, token: string): void {
  const digest = (text: string) => createHash("sha256").update(text).digest();
  if (timingSafeEqual(digest(given), digest(token))) return;
  throw new BridgeError(
    "unauthorized",
    "The token is missing or wrong.",
    "Send the one in daemon.json as a bearer token.",
  );
}
