import { Bot, CornerDownLeft } from "lucide-react";
import { Link } from "wouter";
import { count, headline } from "../../contract/text.ts";
import { useTrees } from "../link/queries.ts";
import { useSession } from "../session/context.ts";
import { sessionPath } from "../state/places.ts";
import { WorkerActions, WorkerBadge } from "../task/workers.tsx";
import { withTitles } from "../text/format.ts";
import { Markdown } from "../text/markdown.tsx";
import type { EntryOf } from "./rows.ts";

export function WorkerRow({ entry }: { entry: EntryOf<"worker.requested" | "worker.result"> }) {
  const worker = useTrees(useSession().id).data?.agents.workers.find(({ id }) => id === entry.data.worker);
  const name = worker ? (
    <Link to={sessionPath(worker.id)} className="truncate font-medium text-ink hover:underline">
      {worker.title}
    </Link>
  ) : (
    <span className="truncate">{headline(entry.text ?? "")}</span>
  );
  if (entry.kind === "worker.requested") {
    return (
      <div className="flex h-7 items-center gap-2 text-dim">
        <Bot />
        <span className="shrink-0">Delegated to {entry.data.provider}</span>
        {name}
        {worker && <WorkerBadge worker={worker} />}
      </div>
    );
  }
  const { files, status } = entry.data;
  return (
    <div className="my-2 rounded-lg border">
      <div className="flex min-h-10 flex-wrap items-center gap-x-2 border-b py-1 pr-1.5 pl-3 text-dim">
        <CornerDownLeft />
        {name}
        <span className="flex-1 whitespace-nowrap text-xs">
          {status}
          {files && ` · ${count(files.length, "file")}`}
        </span>
        {worker && <WorkerActions worker={worker} />}
      </div>
      <Markdown
        text={withTitles(entry.text ?? "", (id) => (id === worker?.id ? worker.title : undefined))}
        className="px-3 py-2 text-[13px] text-soft"
      />
    </div>
  );
}
