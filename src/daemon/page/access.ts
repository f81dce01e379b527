import { createHmac, randomBytes } from "node:crypto";
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import type { Clock } from "../../system/clock.ts";

const ticketLifeMs = 10 * 60_000;
const maxTickets = 100;

const Saved = z.object({ url: z.string(), token: z.string().min(32) });

const secret = () => randomBytes(32).toString("base64url");

export function writePrivately(file: string, text: string): void {
  writeFileSync(`${file}.pending`, text, { mode: 0o600 });
  renameSync(`${file}.pending`, file);
}

function savedIn(file: string) {
  try {
    return Saved.parse(JSON.parse(readFileSync(file, "utf8")));
  } catch {
    return undefined;
  }
}

/** The web token, which outlives the daemon so that open tabs do, and the one-time tickets that fetch it. */
export class Access {
  readonly #token: string;
  readonly #expiries = new Map<string, number>();

  constructor(
    home: string,
    url: string,
    private readonly clock: Clock,
  ) {
    const file = join(home, "web-token.json");
    const saved = savedIn(file);
    // Whoever holds the old port now could pass an old tab's handshake on to this one, so a move means a new token.
    this.#token = saved?.url === url ? saved.token : secret();
    if (this.#token !== saved?.token) writePrivately(file, JSON.stringify({ url, token: this.#token }));
  }

  issueTicket(): string {
    const ticket = secret();
    this.#expiries.set(ticket, this.clock.now() + ticketLifeMs);
    const [oldest] = this.#expiries.keys();
    if (oldest && this.#expiries.size > maxTickets) this.#expiries.delete(oldest);
    return ticket;
  }

  redeem(ticket: string): string | undefined {
    const expiry = this.#expiries.get(ticket) ?? 0;
    this.#expiries.delete(ticket);
    return expiry > this.clock.now() ? this.#token : undefined;
  }

  sign(text: string): string {
    return createHmac("sha256", this.#token).update(text).digest("hex");
  }
}
