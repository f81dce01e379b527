import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Check, X } from "lucide-react";
import { useMemo, useState } from "react";
import { VList } from "virtua";
import { Link, useRoute } from "wouter";
import type { SessionSummary } from "../../contract/sessions.ts";
import { count } from "../../contract/text.ts";
import { type Answer, queries, useSessions } from "../link/queries.ts";
import { isDrawerOpen } from "../shell/page.tsx";
import { sessionPath } from "../state/places.ts";
import { baseName, withTitles } from "../text/format.ts";
import { Ago, LineCounts } from "../ui/marks.tsx";
import { Failed } from "../ui/states.tsx";
import { arrange, type InboxRow } from "./arrange.ts";
import { StateIcon } from "./state-icon.tsx";

type LastCheck = Answer<"files", "checks">["checks"][string];

/** Finding whether a check is stale looks at the files, so it is done for the tasks at the top only. */
const maxChecked = 50;

function CheckMark({ passed, stale }: LastCheck) {
  const Icon = passed ? Check : X;
  const name = `Check ${passed ? "passed" : "failed"}${stale ? ", before the latest changes" : ""}`;
  return (
    <span role="img" aria-label={name} title={name} className={stale ? "text-dim" : passed ? "text-good" : "text-bad"}>
      <Icon className="size-3" />
    </span>
  );
}

type RowProps = {
  session: SessionSummary;
  depth: number;
  check?: LastCheck;
  busyWorkers?: number;
  titleOf(id: string): string | undefined;
};

function Row({ session, depth, check, busyWorkers, titleOf }: RowProps) {
  const { id, title, action, provider, folder, changes, since, state, archived } = session;
  const [isCurrent] = useRoute(sessionPath(id));
  const doing = state === "running" ? "Working" : busyWorkers && `Waiting for ${count(busyWorkers, "worker")}`;
  const place = [doing, provider, depth === 0 && folder && baseName(folder), archived && "archived"]
    .filter(Boolean)
    .join(" · ");
  return (
    <Link
      to={sessionPath(id)}
      title={title}
      aria-current={isCurrent ? "page" : undefined}
      onClick={() => isDrawerOpen.set(false)}
      className="mx-2 flex h-12 rounded-md px-2 hover:bg-wash aria-[current]:bg-press"
    >
      {depth > 0 && <span className="mr-3.5 border-edge border-l" style={{ marginLeft: 6 + (depth - 1) * 14 }} />}
      <span className="grid min-w-0 flex-1 grid-cols-[auto_1fr] content-center items-center gap-x-2">
        <StateIcon session={session} />
        <span className="flex min-w-0 items-center gap-2">
          <span className={`flex-1 truncate ${depth === 0 ? "font-medium" : ""}`}>{title}</span>
          <Ago time={since} />
        </span>
        <span className="col-start-2 flex min-w-0 items-center gap-1.5 text-xs">
          <span className={`flex-1 truncate ${state === "waiting" ? "text-warn" : "text-dim"}`}>
            {action ? withTitles(action, titleOf) : place}
          </span>
          {check && <CheckMark {...check} />}
          {changes && <LineCounts {...changes} />}
        </span>
      </span>
    </Link>
  );
}

export function Inbox({ all }: { all: boolean }) {
  const { data: sessions, error } = useSessions(all);
  const arranged = useMemo(() => arrange(sessions ?? []), [sessions]);
  const byId = useMemo(
    () => new Map<string, SessionSummary>(sessions?.map((session) => [session.id, session])),
    [sessions],
  );
  const running = useMemo(
    () => Map.groupBy(sessions?.filter(({ group }) => group === "running") ?? [], ({ parent }) => parent),
    [sessions],
  );
  // While the pointer is over the list its rows say what is true now, but keep their places.
  const [held, setHeld] = useState<InboxRow[] | null>(null);
  const changed = (sessions ?? []).filter(({ changes }) => changes?.files).slice(0, maxChecked);
  const input = { sessions: changed.map(({ id }) => id).sort() };
  const checks = useQuery(queries.files.checks.queryOptions({ input, placeholderData: keepPreviousData })).data?.checks;
  return (
    <section
      aria-label="Inbox"
      className="flex min-h-0 flex-1 flex-col"
      onPointerMove={(event) => event.pointerType === "mouse" && !held && arranged.length > 0 && setHeld(arranged)}
      onPointerLeave={() => setHeld(null)}
    >
      {error && <Failed error={error} />}
      {sessions?.length === 0 && !held && (
        <p className="p-4 text-dim text-xs">Tasks appear here, those that need you first.</p>
      )}
      <VList data={held ?? arranged} className="min-h-0 flex-1 pb-2">
        {(row) =>
          row.type === "heading" ? (
            <h2 key={row.key} className="flex h-9 items-end gap-1.5 px-4 pb-1 font-medium text-dim text-xs">
              {row.name} <span className="font-normal tabular-nums">{row.tasks}</span>
            </h2>
          ) : (
            <Row
              key={row.key}
              session={byId.get(row.session.id) ?? row.session}
              depth={row.depth}
              titleOf={(id) => byId.get(id)?.title}
              busyWorkers={running.get(row.session.id)?.length}
              check={checks?.[row.key]}
            />
          )
        }
      </VList>
    </section>
  );
}
