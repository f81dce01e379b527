import { ChevronDown, CircleHelp, Equal, EqualNot, Undo2, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Status } from "../../contract/sessions.ts";
import type { Divergence } from "../../contract/stamps.ts";
import { count } from "../../contract/text.ts";
import { problemOf } from "../link/problem.ts";
import { changeView } from "../state/places.ts";
import { useStore } from "../state/store.ts";
import { capitalized } from "../text/format.ts";
import { Button } from "../ui/button.tsx";
import { openDialog } from "../ui/dialog.tsx";
import { Badge, PathList } from "../ui/marks.tsx";
import { offerRestore, restoredAt, SplitDialog } from "./actions.tsx";
import { isInTurn, useSession } from "./context.ts";
import { useStatus } from "./watch-files.ts";

const looks = {
  aligned: { tone: "good", icon: Equal },
  diverged: { tone: "warn", icon: EqualNot },
  unknown: { tone: "plain", icon: CircleHelp },
} as const;

function describe({ state, reason, headMoved, paths = [] }: Divergence, point: string): string {
  if (state === "aligned") return `The files match ${point}`;
  if (state === "unknown") return capitalized(reason ?? "Bridge cannot tell what the files were");
  if (reason) return `The files differ from ${point}, and ${reason}`;
  if (paths.length === 0) return `HEAD has moved since ${point}; the files are the same`;
  return `${count(paths.length, "file differs", "files differ")} from ${point}${headMoved ? ", and HEAD has moved" : ""}`;
}

function Choice({ children, about }: { children: ReactNode; about: string }) {
  return (
    <>
      {children}
      <p className="text-dim text-xs">{about}</p>
    </>
  );
}

function Choices({ status, at, onCarryOn }: { status: Status; at: string; onCarryOn(): void }) {
  const { session, divergence } = status;
  const paths = divergence.paths ?? [];
  return (
    <div className="column flex flex-col gap-2.5 pt-1 pb-3">
      {paths.length > 0 && <PathList paths={paths.map(({ path, change }) => ({ path, note: change }))} />}
      <div className="grid grid-cols-[auto_1fr] items-center gap-x-3 gap-y-1.5">
        <Choice about="Puts them back as they were then. You can undo it.">
          <Button disabled={isInTurn(status)} onClick={() => offerRestore(session, at)}>
            Restore the files…
          </Button>
        </Choice>
        <Choice about="Those files and this conversation, in a worktree of their own.">
          <Button onClick={() => openDialog(<SplitDialog session={session} entry={at} />)}>
            Split into a new task…
          </Button>
        </Choice>
        <Choice about="Keeps the files as they are now. The agent is not told.">
          <Button onClick={onCarryOn}>Carry on</Button>
        </Choice>
      </div>
    </div>
  );
}

/** Whether the files match the selected entry, by default the last. It is on every view of a session. */
export function DivergenceBar({ opensItself }: { opensItself: boolean }) {
  const { id, view } = useSession();
  const { data: status, error } = useStatus(id, view.entry);
  const restored = useStore(restoredAt(id));
  const [toggled, setToggled] = useState<{ at?: string | null; open: boolean }>();
  const divergence: Divergence | undefined = error
    ? { state: "unknown", reason: problemOf(error).message }
    : status?.divergence;
  const isDiverged = divergence?.state === "diverged";
  const at = status?.at;
  const isWorthOpening = opensItself && !view.entry && !isInTurn(status) && !!divergence?.paths?.length;
  const isOpen = isDiverged && (toggled && toggled.at === at ? toggled.open : isWorthOpening);
  const { tone, icon: Icon } = looks[divergence?.state ?? "unknown"];
  const sentence = divergence
    ? describe(divergence, view.entry ? "the selected entry" : "the last entry")
    : "Comparing the files…";
  return (
    <section
      aria-label="Divergence"
      className={`max-h-[60%] shrink-0 overflow-auto border-b ${isOpen ? "bg-warn/4" : ""}`}
    >
      <div className="flex h-9 items-center gap-2 pr-2 pl-4 text-xs">
        {divergence && (
          <Badge tone={tone}>
            <Icon className="size-3" />
            {capitalized(divergence.state)}
          </Badge>
        )}
        <p title={sentence} className="min-w-0 flex-1 truncate text-dim">
          {sentence}
        </p>
        {restored && restored === status?.leaf && (
          <Button look="quiet" icon={Undo2} onClick={() => offerRestore(id)}>
            Undo restore
          </Button>
        )}
        {isDiverged && at && (
          <>
            <Button
              look="quiet"
              className="max-sm:hidden"
              onClick={() => changeView({ tab: "review", against: "entry" })}
            >
              Diff
            </Button>
            <Button look="quiet" aria-expanded={isOpen} onClick={() => setToggled({ at, open: !isOpen })}>
              Choices <ChevronDown className={`size-3 ${isOpen ? "rotate-180" : ""}`} />
            </Button>
          </>
        )}
        {view.entry && (
          <Button look="quiet" icon={X} label="Clear the selection" onClick={() => changeView({ entry: undefined })} />
        )}
      </div>
      {isOpen && status && at && <Choices status={status} at={at} onCarryOn={() => setToggled({ at, open: false })} />}
    </section>
  );
}
