import type { Span, TraceSpan } from "../contract/spans.ts";

/** Names come from providers, so they are cut short: the queue is bounded by a count of spans. */
const maxNameLength = 100;

function naming(span: Span): { operation: string; subject?: string; isGenAi: boolean } {
  switch (span.kind) {
    case "turn":
      return { operation: "invoke_agent", subject: span.provider, isGenAi: true };
    case "tool":
      return { operation: "execute_tool", subject: span.tool, isGenAi: true };
    case "approval":
      return { operation: "bridge.approval_wait", isGenAi: false };
    case "stamp":
      return { operation: "bridge.stamp", isGenAi: false };
    case "provider_start":
      return { operation: "bridge.provider_start", subject: span.provider, isGenAi: false };
  }
}

export function normalize(span: Span): TraceSpan {
  const { operation, subject, isGenAi } = naming(span);
  const { inputTokens, cachedTokens, outputTokens, costUsd } = span.usage ?? {};
  const reported = {
    "gen_ai.operation.name": isGenAi ? operation : null,
    "gen_ai.conversation.id": span.session,
    "gen_ai.agent.name": span.provider?.slice(0, maxNameLength),
    "gen_ai.request.model": span.model?.slice(0, maxNameLength),
    "gen_ai.tool.name": span.tool?.slice(0, maxNameLength),
    // OpenTelemetry counts cached tokens as input; Bridge's Usage keeps them apart.
    "gen_ai.usage.input_tokens": inputTokens == null ? null : inputTokens + (cachedTokens ?? 0),
    "gen_ai.usage.cache_read.input_tokens": cachedTokens,
    "gen_ai.usage.output_tokens": outputTokens,
    "bridge.usage.cost_usd": costUsd,
  };
  const attributes: TraceSpan["attributes"] = {};
  for (const [key, value] of Object.entries(reported)) if (value != null) attributes[key] = value;
  return {
    name: subject ? `${operation} ${subject.slice(0, maxNameLength)}` : operation,
    turn: span.turn,
    startedAt: new Date(span.startedAt).toISOString(),
    durationMs: Math.max(0, span.endedAt - span.startedAt),
    status: span.ok ? "ok" : "error",
    attributes,
  };
}
