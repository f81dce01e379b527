import type { TraceSpan } from "../../contract/spans.ts";
import { duration } from "../../contract/text.ts";
import { short } from "../format.ts";
import { bold, cyan, dim, type Output, red } from "../output.ts";

const barWidth = 40;

function showTurn(out: Output, spans: TraceSpan[]): void {
  const startOf = (span: TraceSpan) => Date.parse(span.startedAt);
  const start = Math.min(...spans.map(startOf));
  const total = Math.max(1, ...spans.map((span) => startOf(span) + span.durationMs - start));
  const column = (ms: number) => Math.min(barWidth - 1, Math.floor((ms / total) * barWidth));
  out.line(bold(spans[0]?.turn ? `Turn ${short(spans[0].turn)}` : "Between turns"), dim(`  ${spans[0]?.startedAt}`));
  out.table(
    spans.map((span) => {
      const from = column(startOf(span) - start);
      const bar = " ".repeat(from) + "█".repeat(column(startOf(span) - start + span.durationMs) - from + 1);
      const isOk = span.status === "ok";
      return [span.name, duration(span.durationMs).padStart(7), (isOk ? cyan : red)(bar), red(isOk ? "" : "error")];
    }),
    "  ",
  );
}

/** Each turn is drawn to its own scale, since hours may pass between two. */
export function showWaterfall(out: Output, spans: TraceSpan[]): void {
  for (const turn of Map.groupBy(spans, (span) => span.turn).values()) showTurn(out, turn);
}
