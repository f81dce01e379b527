import {
  ChartGantt,
  Columns2,
  FileDiff,
  GitBranch,
  type LucideIcon,
  Maximize2,
  MessageSquare,
  Minimize2,
  Network,
  SquareTerminal,
} from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";
import { Redirect, useSearch } from "wouter";
import { SessionComposer } from "../composer/session-composer.tsx";
import { useThread } from "../conversation/thread.ts";
import { Transcript } from "../conversation/transcript.tsx";
import { problemOf } from "../link/problem.ts";
import { useSessions } from "../link/queries.ts";
import { useCommands } from "../shell/commands.ts";
import { Header, Page } from "../shell/page.tsx";
import { isWide } from "../state/media.ts";
import { changeView, sessionPath, type Tab, tabs, type View } from "../state/places.ts";
import { saved, useStore } from "../state/store.ts";
import { Button } from "../ui/button.tsx";
import { onDemand } from "../ui/on-demand.tsx";
import { Boundary, Failed } from "../ui/states.tsx";
import { SessionContext } from "./context.ts";
import { DivergenceBar } from "./divergence.tsx";
import { SessionMenu } from "./session-menu.tsx";
import { useStatus, useWatchedFiles } from "./watch-files.ts";

const Review = onDemand(() => import("../review/review.tsx"));
const Compare = onDemand(() => import("../review/compare.tsx"));
const Terminal = onDemand(() => import("../terminal/terminal.tsx"));
const Trees = onDemand(() => import("../task/trees.tsx"));
const Trace = onDemand(() => import("../task/trace.tsx"));

const tabLooks: Record<Tab, { name: string; icon: LucideIcon }> = {
  chat: { name: "Chat", icon: MessageSquare },
  review: { name: "Review", icon: FileDiff },
  terminal: { name: "Terminal", icon: SquareTerminal },
  trees: { name: "Trees", icon: Network },
  trace: { name: "Trace", icon: ChartGantt },
  compare: { name: "Compare", icon: Columns2 },
};

/** On a wide screen, Review stays open from one task to the next. */
const keepsReview = saved("keeps-review", false);

function Tabs({ offered, current, files }: { offered: Tab[]; current: Tab; files?: number }) {
  function show(tab: Tab) {
    if (tab === "chat" || tab === "review") keepsReview.set(tab === "review");
    changeView({ tab, against: undefined });
  }
  useCommands(offered.map((tab, index) => ({ ...tabLooks[tab], keys: String(index + 1), run: () => show(tab) })));
  return (
    <nav
      aria-label="Views"
      className="flex gap-0.5 max-lg:order-last max-lg:w-full max-lg:overflow-x-auto max-lg:pb-1.5"
    >
      {offered.map((tab) => {
        const { name, icon } = tabLooks[tab];
        return (
          <Button
            key={tab}
            look="quiet"
            icon={icon}
            aria-pressed={tab === current}
            className="max-sm:flex-1 max-sm:px-1.5 max-sm:[&>svg]:hidden"
            onClick={() => show(tab)}
          >
            {name}
            {tab === "review" && !!files && <span className="font-normal text-dim tabular-nums">{files}</span>}
          </Button>
        );
      })}
    </nav>
  );
}

export function SessionPage({ session: id }: { session: string }) {
  const search = useSearch();
  const view: View = useMemo(() => Object.fromEntries(new URLSearchParams(search)), [search]);
  const { data: status, error } = useStatus(id);
  const thread = useThread(id, view.entry);
  useWatchedFiles(id, status);
  const context = useMemo(() => ({ id, status, view }), [id, status, view]);

  const sessions = useSessions().data ?? [];
  const summary = sessions.find((session) => session.id === id);
  const siblings = sessions.filter((other) => summary && (other.siblingOf ?? other.id) === (summary.siblingOf ?? id));

  const hasRoom = useStore(isWide);
  const [isExpanded, setExpanded] = useState(false);
  const usual = useStore(keepsReview) && hasRoom && summary?.worktree ? "review" : "chat";
  const tab = tabs.find((name) => name === view.tab) ?? usual;
  const isBeside = hasRoom && (tab === "review" || tab === "terminal");
  const showsChat = tab === "chat" || (isBeside && !isExpanded);

  if (error && (!status || problemOf(error).code === "not_found")) {
    return (
      <Page title="Task">
        <Failed error={error} />
      </Page>
    );
  }
  if (status && status.session !== id) return <Redirect replace to={sessionPath(status.session, view)} />;

  const expander = isBeside && (
    <Button
      look="quiet"
      icon={isExpanded ? Minimize2 : Maximize2}
      label={isExpanded ? "Show the conversation too" : "Fill the window"}
      onClick={() => setExpanded(!isExpanded)}
    />
  );
  const panels: Record<Tab, ReactNode> = {
    chat: null,
    review: <Review siblings={siblings.filter((other) => other.id !== id)} tools={expander} />,
    terminal: <Terminal subject={{ session: id }} title={status?.worktree?.path} tools={expander} />,
    trees: <Trees />,
    trace: <Trace />,
    compare: <Compare siblings={siblings} />,
  };
  const branch = status?.worktree?.branch && (
    <span className="flex min-w-0 shrink-[100] items-center gap-1 text-dim text-xs max-sm:hidden">
      <GitBranch className="size-3" />
      <span className="truncate">{status.worktree.branch}</span>
    </span>
  );
  return (
    <SessionContext value={context}>
      <Header title={status?.title ?? summary?.title ?? "Task"} detail={branch}>
        <Tabs
          offered={tabs.filter((name) => name !== "compare" || siblings.length > 1)}
          current={tab}
          files={summary?.changes?.files}
        />
        <SessionMenu status={status} />
      </Header>
      <div className={`flex min-h-0 flex-1 ${showsChat ? "" : "flex-col"}`}>
        {showsChat ? (
          <div className="flex min-w-0 flex-1 flex-col">
            <DivergenceBar opensItself />
            <Transcript thread={thread} />
            <SessionComposer thread={thread} />
          </div>
        ) : (
          <DivergenceBar opensItself={false} />
        )}
        {tab !== "chat" && (
          <section
            aria-label={tabLooks[tab].name}
            className={`flex min-h-0 min-w-0 flex-1 flex-col ${showsChat ? "border-l" : ""}`}
          >
            <Boundary key={tab}>{panels[tab]}</Boundary>
          </section>
        )}
      </div>
    </SessionContext>
  );
}
