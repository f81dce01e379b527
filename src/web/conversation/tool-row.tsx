import {
  FileText,
  Globe,
  type LucideIcon,
  Pencil,
  Search,
  ShieldCheck,
  SquareTerminal,
  Trash2,
  Wrench,
} from "lucide-react";
import type { FileEdit } from "../../contract/entries.ts";
import { headline } from "../../contract/text.ts";
import { useSession } from "../session/context.ts";
import { Output } from "../text/markdown.tsx";
import { Badge } from "../ui/marks.tsx";
import { onDemand } from "../ui/on-demand.tsx";
import { Fold } from "./fold.tsx";
import { decidedBy, type EntryOf } from "./rows.ts";

const EditDiff = onDemand(() => import("../review/edit-diff.tsx"));

const icons = new Map<string | undefined, LucideIcon>(
  Object.entries({
    read: FileText,
    edit: Pencil,
    move: Pencil,
    delete: Trash2,
    search: Search,
    execute: SquareTerminal,
    fetch: Globe,
  }),
);

/** Paths inside the worktree read better without the long way to it. */
export function useShortPaths(): (text: string) => string {
  const root = useSession().status?.worktree?.path;
  return (text) => (root ? text.replaceAll(`${root}/`, "") : text);
}

export function Edits({ edits = [] }: { edits?: FileEdit[] }) {
  const short = useShortPaths();
  return edits.map((edit, index) => <EditDiff key={index} {...edit} path={short(edit.path)} />);
}

function indented(json: string): string {
  try {
    return JSON.stringify(JSON.parse(json), null, 2);
  } catch {
    return json;
  }
}

type ToolProps = {
  call?: EntryOf<"tool.call">;
  result?: EntryOf<"tool.result">;
  permit?: EntryOf<"approval.resolved">;
  isSelected: boolean;
};

function ToolDetail({ call, result }: Omit<ToolProps, "isSelected">) {
  const edits = result?.data.edits;
  const asked = call?.data.input ? indented(call.data.input) : call?.text;
  return (
    <>
      {edits?.length ? <Edits edits={edits} /> : asked && <Output text={asked} />}
      {result?.text?.trim() && <Output text={result.text} />}
    </>
  );
}

export function ToolRow({ call, result, permit, isSelected }: ToolProps) {
  const Icon = icons.get(call?.data.tool) ?? Wrench;
  const title = useShortPaths()(call?.text ?? "Result of an earlier call");
  const { status = "completed", exitCode } = result?.data ?? {};
  const verdict = exitCode ? `exit ${exitCode}` : status !== "completed" && status;
  return (
    <Fold
      icon={<Icon />}
      title={<span className={call?.data.tool === "execute" ? "font-mono text-xs" : ""}>{headline(title, 200)}</span>}
      aside={
        <>
          {permit && <ShieldCheck role="img" aria-label={decidedBy(permit)} className="size-3 opacity-70" />}
          {verdict && <Badge tone={status === "interrupted" ? "plain" : "bad"}>{verdict}</Badge>}
        </>
      }
      startsOpen={isSelected}
    >
      {permit && <p className="text-dim text-xs">{decidedBy(permit)}</p>}
      <ToolDetail call={call} result={result} />
    </Fold>
  );
}
