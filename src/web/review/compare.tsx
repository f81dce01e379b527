import { useQuery } from "@tanstack/react-query";
import { FileCheck } from "lucide-react";
import type { SessionSummary } from "../../contract/sessions.ts";
import { count } from "../../contract/text.ts";
import { StateIcon } from "../inbox/state-icon.tsx";
import { queries } from "../link/queries.ts";
import { openSession } from "../state/places.ts";
import { Markdown } from "../text/markdown.tsx";
import { Button } from "../ui/button.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { DiffView } from "./diff-view.tsx";
import { Totals } from "./review.tsx";

function Sibling({ sibling }: { sibling: SessionSummary }) {
  const input = { session: sibling.id };
  const diff = useQuery(queries.files.diff.queryOptions({ input, select: (answer) => answer.files }));
  const turn = useQuery(queries.turns.get.queryOptions({ input })).data;
  return (
    <section aria-label={sibling.title} className="flex min-w-80 flex-1 basis-0 snap-start flex-col">
      <div className="flex h-11 shrink-0 items-center gap-2 pr-2 pl-4">
        <StateIcon session={sibling} />
        <h2 className="font-medium">{sibling.provider}</h2>
        {diff.data && <span className="text-dim text-xs">{count(diff.data.length, "file")}</span>}
        <Totals files={diff.data ?? []} />
        <Button className="ml-auto" onClick={() => openSession(sibling.id, { tab: "review" })}>
          Review this one
        </Button>
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls */}
      <div tabIndex={0} className="h-28 shrink-0 overflow-auto border-b px-4 pb-3">
        <Markdown text={turn?.failure?.message ?? turn?.text ?? ""} className="text-[13px] text-soft" />
      </div>
      <Loaded query={diff}>
        {(files) =>
          files.length === 0 ? (
            <Empty icon={FileCheck} title="No changes" />
          ) : (
            <DiffView session={sibling.id} files={files} isSplit={false} takesNotes={false} />
          )
        }
      </Loaded>
    </section>
  );
}

/** Tasks that one prompt started: what each said last, and what each changed. */
export default function Compare({ siblings }: { siblings: SessionSummary[] }) {
  return (
    <div className="flex min-h-0 flex-1 snap-x divide-x overflow-x-auto">
      {siblings
        .toSorted((a, b) => a.createdAt.localeCompare(b.createdAt))
        .map((sibling) => (
          <Sibling key={sibling.id} sibling={sibling} />
        ))}
    </div>
  );
}
