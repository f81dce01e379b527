import { Bot, CornerDownLeft } from "lucide-react";
import { Link } from "wouter";
import { count, headline } from "../../contract/text.ts";
import { useTrees } from "../link/queries.ts";
import { useSession } from "../session/context.ts";
import { sessionPath } from "../state/places.ts";
import { WorkerActions, WorkerBadge } from "../task/workers.tsx";
import { Markdown } from "../text/markdown.tsx";
import { PathList } from "../ui/marks.tsx";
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
  const result = worker?.result;
  const facts = [
    status,
    files && count(files.length, "file"),
    result && result.check !== "not run" && `check ${result.check}`,
  ];
  return (
    <div className="my-2 rounded-lg border">
      <div className="flex h-9 items-center gap-2 border-b px-3 text-dim">
        <CornerDownLeft />
        {name}
        <span className="ml-auto shrink-0 text-xs">{facts.filter(Boolean).join(" · ")}</span>
      </div>
      <div className="flex flex-col gap-2.5 p-3">
        <Markdown
          text={result ? result.summary || "It made no report." : (entry.text ?? "")}
          className="text-[13px] text-soft"
        />
        {!!files?.length && <PathList paths={files.map((path) => ({ path }))} />}
        <div className="flex gap-2 empty:hidden">{worker && <WorkerActions worker={worker} />}</div>
      </div>
    </div>
  );
}
