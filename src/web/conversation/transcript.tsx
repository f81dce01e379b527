import { ArrowDown, GitFork, MessageSquare } from "lucide-react";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "react";
import { Virtualizer, type VirtualizerHandle } from "virtua";
import { useApprovals, useTrees } from "../link/queries.ts";
import { forkTo } from "../session/actions.tsx";
import { useSession } from "../session/context.ts";
import { changeView } from "../state/places.ts";
import { useStore } from "../state/store.ts";
import { Button } from "../ui/button.tsx";
import { Empty, Failed, Loading } from "../ui/states.tsx";
import { BranchesAhead, BranchSwitch } from "./branches.tsx";
import { EntryRow } from "./entry-row.tsx";
import { entriesOf, holds, toRows } from "./rows.ts";
import { TailView } from "./tail.tsx";
import type { Thread, ThreadState } from "./thread.ts";

const pageAheadPx = 1200;
const bottomSlackPx = 32;

function Entries({ thread, state }: { thread: Thread; state: ThreadState }) {
  const { id, status, view } = useSession();
  const { entries, leaf, head, hasOlder } = state;
  const startsInShell = status?.provider === "shell";
  const rows = useMemo(() => toRows(entries, startsInShell), [entries, startsInShell]);
  const branches = useTrees(id).data?.conversation.branches;
  const forks = useMemo(() => Map.groupBy(branches ?? [], ({ parent }) => parent), [branches]);
  const approvals = useApprovals();
  const isLive = (entries.at(-1)?.id ?? null) === head;

  const scroller = useRef<HTMLDivElement>(null);
  const list = useRef<VirtualizerHandle>(null);
  const isPinned = useRef(!view.entry);
  const lastTop = useRef(0);
  const [isAway, setAway] = useState(false);

  // When older entries come in at the top, what the user is reading must stay where it is.
  const first = useRef(entries[0]);
  const grewAtTop = first.current !== entries[0];
  useLayoutEffect(() => {
    first.current = entries[0];
  });

  useLayoutEffect(() => {
    const element = scroller.current as HTMLDivElement;
    const observer = new ResizeObserver(() => isPinned.current && element.scrollTo(0, element.scrollHeight));
    for (const box of [element, ...element.children]) observer.observe(box);
    return () => observer.disconnect();
  }, []);

  useEffect(
    () =>
      thread.latestWanted.subscribe(() => {
        isPinned.current = true;
        scroller.current?.scrollTo(0, scroller.current.scrollHeight);
      }),
    [thread],
  );

  useEffect(() => {
    const index = rows.findIndex((row) => holds(row, view.entry));
    if (index < 0) return;
    isPinned.current = false;
    list.current?.scrollToIndex(index, { align: lastTop.current === 0 ? "center" : "nearest" });
  }, [view.entry]);

  function onScroll() {
    const { scrollTop, scrollHeight, clientHeight } = scroller.current as HTMLDivElement;
    const belowPx = scrollHeight - scrollTop - clientHeight;
    if (belowPx < bottomSlackPx) isPinned.current = isLive;
    else if (scrollTop < lastTop.current) isPinned.current = false;
    lastTop.current = scrollTop;
    setAway(!isPinned.current && belowPx > clientHeight / 2);
    if (scrollTop < pageAheadPx && !isPinned.current) void thread.older();
    if (belowPx < pageAheadPx) void thread.newer();
  }

  function toLatest() {
    changeView({ entry: undefined });
    thread.showLatest();
  }

  return (
    <div className="relative flex min-h-0 flex-1 flex-col">
      {leaf !== head && (
        <div className="flex flex-wrap items-center gap-x-2 border-b bg-accent/5 px-4 py-1.5 text-xs">
          <GitFork className="text-accent" />
          <span className="flex-1">This is another branch. A message that you send goes to the active one.</span>
          <Button onClick={() => forkTo(id, leaf)}>Make it active</Button>
        </div>
      )}
      <div
        ref={scroller}
        role="log"
        aria-label="Conversation"
        aria-live="off"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
        tabIndex={0}
        onScroll={onScroll}
        className="min-h-0 flex-1 overflow-y-auto outline-none [overflow-anchor:none]"
      >
        <div className="pt-3 pb-4">
          <Virtualizer ref={list} scrollRef={scroller} data={rows} shift={grewAtTop} startMargin={12} bufferSize={300}>
            {(row, index) => (
              <div key={row.entry.id} className="column">
                {index === 0 && hasOlder && (
                  <Button look="quiet" onClick={() => thread.older()}>
                    Show earlier messages
                  </Button>
                )}
                {entriesOf(row).map(({ id, parent }) => (
                  <BranchSwitch key={id} entry={id} siblings={forks.get(parent)} all={branches} />
                ))}
                <EntryRow
                  {...row}
                  isSelected={holds(row, view.entry)}
                  pending={approvals.find(
                    ({ id }) => row.entry.kind === "approval.requested" && id === row.entry.data.approval,
                  )}
                />
              </div>
            )}
          </Virtualizer>
          {rows.length === 0 && !forks.has(null) && status?.state === "idle" && (
            <Empty icon={MessageSquare} title="Nothing has been said yet" />
          )}
          {isLive && (
            <div className="column">
              <BranchesAhead ahead={forks.get(head)} all={branches} />
              <TailView tail={thread.tail} isShell={rows.at(-1)?.isShell ?? false} />
            </div>
          )}
        </div>
      </div>
      {(isAway || !isLive) && (
        <Button
          icon={ArrowDown}
          onClick={toLatest}
          className="absolute bottom-3 left-1/2 -translate-x-1/2 shadow-float enabled:hover:bg-side"
        >
          {leaf === head ? "Latest" : "Back to the active branch"}
        </Button>
      )}
    </div>
  );
}

export function Transcript({ thread }: { thread: Thread }) {
  const state = useStore(thread.state);
  if (state.error) return <Failed error={state.error} />;
  return state.generation === 0 ? <Loading /> : <Entries key={state.generation} thread={thread} state={state} />;
}
