import { skipToken, useQuery } from "@tanstack/react-query";
import { Columns2, FileCheck, FolderX, ListTree, Send } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import type { SessionSummary } from "../../contract/sessions.ts";
import { count } from "../../contract/text.ts";
import type { FileDiff } from "../../contract/workspace.ts";
import { api } from "../link/connection.ts";
import { queries } from "../link/queries.ts";
import { useSession } from "../session/context.ts";
import { changeView } from "../state/places.ts";
import { diffLayout } from "../state/preferences.ts";
import { useStore } from "../state/store.ts";
import { Button } from "../ui/button.tsx";
import { LineCounts } from "../ui/marks.tsx";
import { Menu, MenuItem } from "../ui/menu.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { tell } from "../ui/toasts.tsx";
import { type DiffHandle, DiffView } from "./diff-view.tsx";
import { FileList } from "./file-list.tsx";
import { FinishBar } from "./finish.tsx";
import { commentsOf, fingerprint, toMessage, viewedOf } from "./notes.ts";

export function Totals({ files }: { files: FileDiff[] }) {
  const total = (side: "added" | "deleted") => files.reduce((sum, file) => sum + (file[side] ?? 0), 0);
  return <LineCounts added={total("added")} deleted={total("deleted")} />;
}

function UnsentComments() {
  const { id: session, status } = useSession();
  const store = commentsOf(session);
  const written = useStore(store).filter(({ text }) => text.trim());
  if (written.length === 0) return null;
  // The shell would run them.
  const hasAgent = status !== undefined && status.provider !== "shell";
  async function send() {
    const { state } = await api.turns.send({ session, prompt: toMessage(written) });
    store.update((all) => all.filter((comment) => !written.includes(comment)));
    tell(state === "queued" ? "The comments are queued." : "The agent has your comments.");
  }
  return (
    <div className="flex shrink-0 items-center gap-2 border-t bg-accent/5 py-2 pr-2 pl-3 text-xs">
      <span className="flex-1">
        {count(written.length, "comment")} not sent yet{hasAgent ? "" : ". This task has no agent."}
      </span>
      <Button look="quiet" onClick={() => store.set([])}>
        Discard
      </Button>
      <Button look="primary" icon={Send} disabled={!hasAgent} onClick={send}>
        Send to the agent
      </Button>
    </div>
  );
}

export default function Review({ siblings, tools }: { siblings: SessionSummary[]; tools: ReactNode }) {
  const { id: session, status, view } = useSession();
  const [layout, viewed] = [useStore(diffLayout), useStore(viewedOf(session))];
  const [showsList, setShowsList] = useState(false);
  const diffView = useRef<DiffHandle>(null);
  const baselines = [
    { value: undefined, name: "Against the base" },
    { value: "entry", name: `Since the ${view.entry ? "selected" : "last"} entry` },
    ...siblings.map(({ id, provider }) => ({ value: id, name: `Against ${provider}'s task` })),
  ];
  const at = view.against === "entry" ? (view.entry ?? status?.leaf) : undefined;
  const against = view.against === "entry" ? undefined : view.against;
  const input = view.against === "entry" ? (at ? { session, at } : skipToken) : { session, against };
  const diff = useQuery(queries.files.diff.queryOptions({ input, select: (answer) => answer.files }));
  const files = diff.data ?? [];
  const isViewed = (file: FileDiff) => file.path in viewed && viewed[file.path] === fingerprint(file);
  const viewedCount = files.filter(isViewed).length;

  if (status && status.worktree?.state !== "present") {
    const { worktree } = status;
    return (
      <Empty icon={FolderX} title={worktree ? `The checkout is ${worktree.state}` : "This session has no worktree yet"}>
        {worktree ? "Its branch is kept, so it can come back." : "It gets one with its next message."}
        {worktree && <Button onClick={() => api.worktrees.reopen({ worktree: session })}>Reopen</Button>}
      </Empty>
    );
  }
  return (
    <div className="@container flex min-h-0 flex-1 flex-col">
      <div className="flex h-9.25 shrink-0 items-center gap-0.5 border-b px-1.5 text-xs">
        <Menu text={baselines.find(({ value }) => value === view.against)?.name ?? "Against another task"}>
          {baselines.map(({ value, name }) => (
            <MenuItem key={name} checked={value === view.against} onSelect={() => changeView({ against: value })}>
              {name}
            </MenuItem>
          ))}
        </Menu>
        <span className="flex min-w-0 flex-1 items-center gap-2 text-dim">
          <span className="truncate">
            {diff.data &&
              `${viewedCount ? `${viewedCount} of ` : ""}${count(files.length, "file")}${viewedCount ? " viewed" : ""}`}
          </span>
          <Totals files={files} />
        </span>
        <Button
          look="quiet"
          icon={ListTree}
          label="List the files"
          aria-pressed={showsList}
          onClick={() => setShowsList(!showsList)}
        />
        <Button
          look="quiet"
          icon={Columns2}
          label="Side by side"
          aria-pressed={layout === "split"}
          onClick={() => diffLayout.set(layout === "split" ? "unified" : "split")}
        />
        {tools}
      </div>
      <div className="flex min-h-0 flex-1 flex-col @3xl:flex-row">
        {showsList && <FileList files={files} isViewed={isViewed} onChoose={(path) => diffView.current?.show(path)} />}
        <Loaded query={diff}>
          {(files) =>
            files.length === 0 ? (
              <Empty icon={FileCheck} title="No changes">
                The files are the same on both sides.
              </Empty>
            ) : (
              <DiffView ref={diffView} session={session} files={files} isSplit={layout === "split"} takesNotes />
            )
          }
        </Loaded>
      </div>
      <UnsentComments />
      {status && <FinishBar status={status} />}
    </div>
  );
}
