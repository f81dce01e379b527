import { z } from "zod";
import type { Usage } from "./entries.ts";
import { type SessionId, TurnId } from "./ids.ts";

/** Something that took time, as the controller saw it. It has no room for prompt or tool text. */
export type Span = {
  kind: "turn" | "tool" | "approval" | "stamp" | "provider_start";
  session: SessionId;
  turn: TurnId | null;
  startedAt: number;
  endedAt: number;
  ok: boolean;
  provider?: string;
  model?: string;
  tool?: string;
  usage?: Usage;
};

/** A span as it is stored and shown, named after OpenTelemetry's GenAI conventions where they apply. */
export const TraceSpan = z.object({
  name: z.string(),
  turn: TurnId.nullable(),
  startedAt: z.string(),
  durationMs: z.number(),
  status: z.enum(["ok", "error"]),
  attributes: z.record(z.string(), z.union([z.string(), z.number()])),
});
export type TraceSpan = z.infer<typeof TraceSpan>;
