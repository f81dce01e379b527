/**
 * How the page and the daemon prove to each other that they hold the web token, without sending it. The daemon goes
 * first, so a program that has taken its port learns nothing. After these three messages the socket carries calls.
 */
export type PageHello = { nonce: string; ticket?: string };
/** `token` answers a ticket that was still good. */
export type DaemonHello = { nonce: string; proof: string; builtAt: number; token?: string };
export type PageProof = { proof: string };

export const socketPath = "/socket";

/** The close code of a socket whose page did not prove itself. */
export const unprovenCode = 4401;

/** What each side signs, with HMAC-SHA-256, in hex. */
export function statement(speaker: "daemon" | "page", pageNonce: string, daemonNonce: string): string {
  return JSON.stringify([speaker, pageNonce, daemonNonce]);
}
