import { RequestError } from "@agentclientprotocol/sdk/unstable";
import type { Failure } from "../../contract/entries.ts";
import { messageOf } from "../../contract/errors.ts";
import { clip } from "../../system/clipped-text.ts";

const signedOutCode = -32_000;

/** Providers pass on their model API's own words, and agree on no code for these. The first match wins. */
const kinds: [Failure["kind"], RegExp][] = [
  ["rate_limit", /\b429\b|rate.?limit|usage.?limit|too many requests|quota|resource.?exhausted/i],
  ["auth", /\b40[13]\b|unauthori[sz]ed|authenticat|api.?key|not logged in|\/login/i],
  ["context", /context.?(window|length)|prompt is too long|too many tokens|token limit/i],
  ["network", /ECONN|ENOTFOUND|ETIMEDOUT|EAI_AGAIN|fetch failed|(unable to|cannot) connect|connection|disconnected/i],
];

export function classify(message: string, evidence = ""): Failure {
  const kind = kinds.find(([, pattern]) => pattern.test(`${message} ${evidence}`))?.[0] ?? "provider";
  return { kind, message: clip(message.trim(), 4000) };
}

/** The failure behind an error that the provider answered with; undefined if it did not answer. */
export function answeredFailure(error: unknown): Failure | undefined {
  if (!(error instanceof RequestError)) return undefined;
  if (error.code === signedOutCode) return { kind: "auth", message: error.message };
  const data = JSON.stringify(error.data ?? "");
  const isBare = /^internal error$/i.test(error.message) && error.data !== undefined;
  return classify(isBare ? `${error.message}: ${data}` : messageOf(error), `${error.code} ${data}`);
}
