import { ORPCError } from "@orpc/client";
import { BridgeError, messageOf } from "../../contract/errors.ts";

export type Problem = { code?: string; message: string; hint?: string };

type WireData = { hint?: string; issues?: { path: unknown[]; message: string }[] } | undefined;

export function problemOf(error: unknown): Problem {
  if (error instanceof BridgeError) return { code: error.code, message: error.message, hint: error.hint };
  if (!(error instanceof ORPCError)) return { message: messageOf(error) };
  const data: WireData = error.data;
  const [issue] = data?.issues ?? [];
  if (issue) return { code: "usage", message: `${issue.path.join(".")}: ${issue.message}.` };
  return { code: error.code, message: error.message, hint: data?.hint };
}
