import { useQuery } from "@tanstack/react-query";
import { ChartColumn } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import type { UsageGrouping, UsageRow } from "../../contract/agents.ts";
import { count } from "../../contract/text.ts";
import { queries } from "../link/queries.ts";
import { Page, Section } from "../shell/page.tsx";
import { sessionPath } from "../state/places.ts";
import { compact, dollars } from "../text/format.ts";
import { Button } from "../ui/button.tsx";
import { Empty, Loaded } from "../ui/states.tsx";

const shownDays = 30;
const shownRows = 20;
const dayMs = 86_400_000;

/** The sum of what was reported, or null if nothing was. */
function sum(amounts: (number | null)[]): number | null {
  return amounts.reduce((total, amount) => (amount === null ? total : (total ?? 0) + amount), null);
}

const tokensOf = (row: UsageRow) => sum([row.inputTokens, row.cachedTokens, row.outputTokens]);

const measures = {
  Tokens: { of: tokensOf, format: compact },
  Cost: { of: (row: UsageRow) => row.costUsd, format: dollars },
};
type Measure = (typeof measures)[keyof typeof measures];

const useUsage = (by: UsageGrouping) =>
  useQuery(queries.usage.list.queryOptions({ input: { by }, select: (answer) => answer.rows }));

function Days({ rows, measure }: { rows: UsageRow[]; measure: Measure }) {
  const amounts = new Map(rows.map((row) => [row.key, measure.of(row)]));
  const days = Array.from({ length: shownDays }, (_, index) =>
    new Date(Date.now() - (shownDays - 1 - index) * dayMs).toISOString().slice(0, 10),
  );
  const most = Math.max(...days.map((day) => amounts.get(day) ?? 0));
  const nameOf = (day = "") =>
    new Date(day).toLocaleDateString(undefined, { month: "short", day: "numeric", timeZone: "UTC" });
  return (
    <div className="p-4 text-[11px] text-dim">
      <p className="border-b border-dashed tabular-nums">{measure.format(most)}</p>
      <div className="flex h-36 gap-0.5 border-b sm:gap-1.5">
        {days.map((day) => {
          const amount = amounts.get(day);
          const name = `${nameOf(day)}: ${amount === undefined ? "no turns" : measure.format(amount)}`;
          return (
            <div key={day} role="img" aria-label={name} title={name} className="flex flex-1 items-end hover:bg-wash">
              {!!amount && (
                <div
                  className="min-h-0.5 w-full rounded-t-xs bg-fill"
                  style={{ height: `${(100 * amount) / most}%` }}
                />
              )}
            </div>
          );
        })}
      </div>
      <div className="mt-1 flex justify-between">
        {[days[0], days[shownDays / 2], days.at(-1)].map((day) => (
          <span key={day}>{nameOf(day)}</span>
        ))}
      </div>
    </div>
  );
}

function Ranking({
  by,
  usage,
  title,
  about,
  measure,
}: {
  by: UsageGrouping;
  usage?: UsageRow[];
  title: string;
  about?: string;
  measure: Measure;
}) {
  const rows = (usage ?? []).toSorted((a, b) => (measure.of(b) ?? 0) - (measure.of(a) ?? 0)).slice(0, shownRows);
  const most = (rows[0] && measure.of(rows[0])) || 1;
  return (
    <Section title={`By ${title.toLowerCase()}`} about={about}>
      <table className="grid-table table-fixed">
        <thead>
          <tr>
            <th>{title}</th>
            <th className="w-1/4 max-lg:hidden">
              <span className="sr-only">Share</span>
            </th>
            <th className="figure w-16">Turns</th>
            {["Input", "Cached", "Output"].map((name) => (
              <th key={name} className="figure w-18 max-sm:hidden">
                {name}
              </th>
            ))}
            <th className="figure w-18 sm:hidden">Tokens</th>
            <th className="figure w-20">Cost</th>
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={row.key}>
              <td className="truncate font-medium">
                {by === "session" && row.key && row.label ? (
                  <Link to={sessionPath(row.key, { tab: "trace" })} className="hover:underline">
                    {row.label}
                  </Link>
                ) : (
                  (row.key ?? "Not reported")
                )}
              </td>
              <td className="align-middle max-lg:hidden">
                <div
                  className="h-2 rounded-xs bg-fill"
                  style={{ width: `${(100 * (measure.of(row) ?? 0)) / most}%` }}
                />
              </td>
              <td className="figure text-soft">{row.turns}</td>
              {(["inputTokens", "cachedTokens", "outputTokens"] as const).map((name) => (
                <td key={name} className="figure text-soft max-sm:hidden">
                  {compact(row[name])}
                </td>
              ))}
              <td className="figure text-soft sm:hidden">{compact(tokensOf(row))}</td>
              <td className="figure">{dollars(row.costUsd)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </Section>
  );
}

function Totals({ rows }: { rows: UsageRow[] }) {
  const total = (of: (row: UsageRow) => number | null) => sum(rows.map(of));
  const [unpriced, partial] = [total((row) => row.unpricedTurns), total((row) => row.partialTurns)];
  const figures = [
    ["Turns", compact(total((row) => row.turns)), "In all of the history"],
    [
      "Tokens",
      compact(total(tokensOf)),
      partial ? `${count(partial, "turn")} counted only in part` : "As providers reported them",
    ],
    [
      "Cost",
      dollars(total((row) => row.costUsd)),
      unpriced ? `Leaves out ${count(unpriced, "turn")} with no price` : "As providers reported it",
    ],
  ];
  return (
    <dl className="grid grid-cols-3 divide-x rounded-lg border">
      {figures.map(([name, value, note]) => (
        <div key={name} className="p-3 sm:p-4">
          <dt className="font-medium text-soft text-xs">{name}</dt>
          <dd className="my-0.5 font-semibold text-2xl tracking-tight">{value}</dd>
          <dd className="text-dim text-xs">{note}</dd>
        </div>
      ))}
    </dl>
  );
}

export default function Usage() {
  const [chosen, setChosen] = useState<keyof typeof measures>("Tokens");
  const measure = measures[chosen];
  const [providers, models, tasks] = [useUsage("provider"), useUsage("model"), useUsage("session")];
  const switches = (["Tokens", "Cost"] as const).map((name) => (
    <Button key={name} look="quiet" aria-pressed={name === chosen} onClick={() => setChosen(name)}>
      {name}
    </Button>
  ));
  return (
    <Page title="Usage" actions={switches}>
      <Loaded query={useUsage("day")}>
        {(days) =>
          days.length === 0 ? (
            <Empty icon={ChartColumn} title="No usage yet">
              Tokens and cost appear after an agent's first turn.
            </Empty>
          ) : (
            <>
              <Totals rows={days} />
              <Section title="By day" about={`The last ${shownDays} days, in UTC.`}>
                <Days rows={days} measure={measure} />
              </Section>
              <Ranking by="provider" usage={providers.data} title="Provider" measure={measure} />
              <Ranking by="model" usage={models.data} title="Model" measure={measure} />
              <Ranking
                by="session"
                usage={tasks.data}
                title="Task"
                about={`The top ${shownRows}, each with its workers. A task leads to its trace.`}
                measure={measure}
              />
            </>
          )
        }
      </Loaded>
    </Page>
  );
}
