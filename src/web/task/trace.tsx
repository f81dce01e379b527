import { useQuery } from "@tanstack/react-query";
import { ChartGantt } from "lucide-react";
import { VList } from "virtua";
import type { TraceSpan } from "../../contract/spans.ts";
import { count, duration } from "../../contract/text.ts";
import { queries } from "../link/queries.ts";
import { isInTurn, useSession } from "../session/context.ts";
import { changeView } from "../state/places.ts";
import { Menu, MenuItem } from "../ui/menu.tsx";
import { Empty, Loaded } from "../ui/states.tsx";

const kinds = new Map<string | undefined, [name: string, colour: string]>([
  ["invoke_agent", ["Turn", "bg-fill"]],
  ["execute_tool", ["Tool", "bg-good"]],
  ["bridge.approval_wait", ["Waiting for approval", "bg-warn"]],
  ["bridge.provider_start", ["Starting", "bg-dim"]],
  ["bridge.stamp", ["Stamp", "bg-dim"]],
]);

const startOf = (span: TraceSpan) => Date.parse(span.startedAt);

function Waterfall({ spans }: { spans: TraceSpan[] }) {
  const start = Math.min(...spans.map(startOf));
  const totalMs = Math.max(1, ...spans.map((span) => startOf(span) + span.durationMs - start));
  return (
    <VList data={spans} tabIndex={0} className="min-h-0 flex-1 py-2 outline-none">
      {(span, index) => {
        const [operation, ...subject] = span.name.split(" ");
        const [name, colour] = kinds.get(operation) ?? [operation, "bg-dim"];
        const attributes = Object.entries(span.attributes).map((pair) => pair.join(": "));
        return (
          <div
            key={index}
            title={attributes.join("\n")}
            className="grid h-7 grid-cols-[minmax(7rem,13rem)_4rem_1fr] items-center gap-3 px-4 text-xs hover:bg-wash"
          >
            <span className="truncate">
              {name} <span className="text-dim">{subject.join(" ")}</span>{" "}
              {span.status === "error" && <span className="text-bad">failed</span>}
            </span>
            <span className="text-right text-dim tabular-nums">{duration(span.durationMs)}</span>
            <span className="min-w-16">
              <span
                className={`block h-2.5 min-w-0.5 rounded-xs ${span.status === "error" ? "bg-bad" : colour}`}
                style={{
                  marginLeft: `${(99.5 * (startOf(span) - start)) / totalMs}%`,
                  width: `${(99.5 * span.durationMs) / totalMs}%`,
                }}
              />
            </span>
          </div>
        );
      }}
    </VList>
  );
}

export default function Trace() {
  const { id: session, status, view } = useSession();
  // Spans are written in batches, a moment after the turn's last event.
  const trace = useQuery(
    queries.history.trace.queryOptions({ input: { session, limit: 5000 }, refetchInterval: 3000 }),
  );
  return (
    <Loaded query={trace}>
      {({ spans, dropped }) => {
        const turns = Map.groupBy(
          spans.filter(({ turn }) => turn),
          ({ turn }): string => turn ?? "",
        );
        const latest = [...turns.keys()].at(-1);
        const chosen = view.turn ?? latest ?? "";
        const shown = turns.get(chosen);
        const nameOf = ([first]: TraceSpan[] = []) =>
          first ? `Turn at ${new Date(first.startedAt).toLocaleTimeString()}` : "Choose a turn";
        return (
          <>
            <div className="flex h-9.25 shrink-0 items-center gap-2 border-b px-1.5 text-dim text-xs">
              <Menu text={nameOf(shown)} disabled={turns.size === 0}>
                {[...turns].reverse().map(([turn, own]) => (
                  <MenuItem
                    key={turn}
                    checked={turn === chosen}
                    detail={count(own.length, "span")}
                    onSelect={() => changeView({ turn })}
                  >
                    {nameOf(own)}
                  </MenuItem>
                ))}
              </Menu>
              {isInTurn(status) && chosen === latest && "It is still going. Each step appears when it ends. "}
              {dropped > 0 && `${count(dropped, "span")} could not be stored, so some may be missing.`}
            </div>
            {shown ? (
              <Waterfall spans={shown} />
            ) : (
              <Empty icon={ChartGantt} title="No trace">
                Bridge traces the turns that it runs, and keeps the newest.
              </Empty>
            )}
          </>
        );
      }}
    </Loaded>
  );
}
