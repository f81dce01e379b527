import { useQuery } from "@tanstack/react-query";
import { Bot, Folder, GitBranch, GitFork, Lock, type LucideIcon, MessageSquare, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Branch, Trees as TreesData } from "../../contract/sessions.ts";
import { count } from "../../contract/text.ts";
import { queries, useTrees } from "../link/queries.ts";
import { useSession } from "../session/context.ts";
import { openSession } from "../state/places.ts";
import { baseName, withTitles } from "../text/format.ts";
import { Button } from "../ui/button.tsx";
import { openDialog } from "../ui/dialog.tsx";
import { Badge } from "../ui/marks.tsx";
import { Loaded } from "../ui/states.tsx";
import { DelegateDialog, WorkerActions, WorkerBadge } from "./workers.tsx";

/** Nodes are related through the sessions that bind them. */
type Selection = { node: string; sessions: string[] };
type Selecting = { selection?: Selection; select(selection?: Selection): void };

type NodeProps = Selecting &
  Selection & {
    icon: LucideIcon;
    title: string;
    badge?: ReactNode;
    detail?: ReactNode;
    actions?: ReactNode;
    children?: ReactNode[];
  };

function Node({ node, sessions, selection, select, icon: Icon, title, badge, detail, actions, children }: NodeProps) {
  const isSelected = selection?.node === node;
  const isRelated = selection?.sessions.some((session) => sessions.includes(session));
  const branches = children?.filter(Boolean) ?? [];
  return (
    <li className="relative pt-2 in-[li]:pl-4 in-[li]:before:absolute in-[li]:before:top-0 in-[li]:before:left-0 in-[li]:before:h-6.5 in-[li]:before:w-4 in-[li]:before:rounded-bl-md in-[li]:before:border-edge in-[li]:before:border-b in-[li]:before:border-l in-[li]:not-last:after:absolute in-[li]:not-last:after:inset-y-0 in-[li]:not-last:after:left-0 in-[li]:not-last:after:border-edge in-[li]:not-last:after:border-l">
      <div
        data-related={isRelated || undefined}
        className={`rounded-lg border ${isSelected ? "border-accent bg-accent/8 ring-1 ring-accent" : isRelated ? "border-accent/60 bg-accent/5" : "bg-raised"}`}
      >
        <button
          type="button"
          aria-pressed={isSelected}
          onClick={() => select(isSelected ? undefined : { node, sessions })}
          className="block w-full rounded-lg px-2.5 py-2 text-left"
        >
          <span className="flex items-center gap-2">
            <Icon className={isRelated ? "text-accent" : "text-dim"} />
            <span title={title} className="flex-1 truncate font-medium">
              {title}
            </span>
            {badge}
          </span>
          {detail && <span className="wrap-anywhere mt-0.5 block pl-5.5 text-dim text-xs">{detail}</span>}
        </button>
        {actions && <div className="flex flex-wrap gap-1.5 pr-2 pb-2 pl-8 empty:hidden">{actions}</div>}
      </div>
      {branches.length > 0 && <ul className="ml-4">{branches}</ul>}
    </li>
  );
}

function Column({
  title,
  about,
  action,
  children,
}: {
  title: string;
  about: string;
  action?: ReactNode;
  children: ReactNode;
}) {
  return (
    <section aria-label={`${title} tree`} className="min-w-0 p-4">
      <div className="flex justify-between">
        <div>
          <h2 className="font-semibold">{title}</h2>
          <p className="mb-1 text-dim text-xs">{about}</p>
        </div>
        {action}
      </div>
      <ul>{children}</ul>
    </section>
  );
}

function WorkspaceTree({
  workspace: { repository, worktrees },
  ...selecting
}: Selecting & Pick<TreesData, "workspace">) {
  const unique = [...new Map(worktrees.map((worktree) => [worktree.id, worktree])).values()];
  const below = (parent: string | null): ReactNode[] =>
    unique
      .filter((worktree) => worktree.parent === parent)
      .map(({ id, branch, path, state, sessions }) => (
        <Node
          key={id}
          node={id}
          sessions={sessions}
          {...selecting}
          icon={GitBranch}
          title={branch ?? baseName(path)}
          detail={parent ? "Worker's worktree" : "Task's worktree"}
          badge={state !== "present" && <Badge>{state}</Badge>}
        >
          {below(id)}
        </Node>
      ));
  if (worktrees.length === 0) return <li className="pt-2 text-dim">This session has no worktree yet.</li>;
  return (
    <Node
      node="repository"
      sessions={[]}
      {...selecting}
      icon={Folder}
      title={baseName(repository ?? "Not a repository")}
      detail={repository}
    >
      {below(null)}
    </Node>
  );
}

function AgentTree({ agents: { orchestrator, workers }, ...selecting }: Selecting & Pick<TreesData, "agents">) {
  const below = (parent: string): ReactNode[] =>
    workers
      .filter((worker) => worker.orchestrator === parent)
      .map((worker) => {
        const { id, title, provider, scope, holdsLease, state, reason, result } = worker;
        const detail = (
          <>
            {provider} · {holdsLease && <Lock className="mr-1 inline size-3 align-[-1px]" />}
            {scope.length === 0 ? "read-only" : `${holdsLease ? "lease on" : "scope"} ${scope.join(", ")}`}
            {result?.files && ` · ${count(result.files.length, "file")}`}
            {result && result.check !== "not run" && ` · check ${result.check}`}
            {state === "queued" && (
              <span className="block text-warn">
                {withTitles(reason, (id) => workers.find((other) => other.id === id)?.title)}
              </span>
            )}
          </>
        );
        return (
          <Node
            key={id}
            node={id}
            sessions={[id]}
            {...selecting}
            icon={Bot}
            title={title}
            badge={<WorkerBadge worker={worker} />}
            detail={detail}
            actions={<WorkerActions worker={worker} />}
          >
            {below(id)}
          </Node>
        );
      });
  const { id, title, provider, state } = orchestrator;
  return (
    <Node
      node={id}
      sessions={[id]}
      {...selecting}
      icon={Bot}
      title={title}
      detail={`${provider} · orchestrator`}
      badge={<Badge>{state}</Badge>}
    >
      {below(id)}
    </Node>
  );
}

function ConversationTree({ session, title, ...selecting }: Selecting & { session: string; title: string }) {
  const { leaf, branches = [] } = useTrees(session).data?.conversation ?? {};
  const forks = Map.groupBy(branches, ({ parent }) => parent);
  const draw = ({ first, last, label, entries, active }: Branch): ReactNode => (
    <Node
      key={first}
      node={first}
      sessions={[session]}
      {...selecting}
      icon={first === branches[0]?.first ? MessageSquare : GitFork}
      title={first === branches[0]?.first && !forks.has(last) ? title : label}
      detail={`${count(entries, "entry", "entries")}${active ? "" : " · not active"}`}
      badge={last === leaf && branches.length > 1 && <Badge tone="accent">head</Badge>}
      actions={
        selecting.selection?.node === first && (
          <Button onClick={() => openSession(session, { entry: last, tab: "chat" })}>Read</Button>
        )
      }
    >
      {forks.get(last)?.map(draw)}
    </Node>
  );
  return forks.get(null)?.map(draw);
}

export default function Trees() {
  const { id } = useSession();
  const [selection, select] = useState<Selection | undefined>({ node: id, sessions: [id] });
  const trees = useTrees(id);
  const root = trees.data?.agents.orchestrator.id ?? id;
  const refusals = useQuery(queries.workers.list.queryOptions({ input: { session: root } })).data?.refusals;
  const selecting = { selection, select };
  return (
    <Loaded query={trees}>
      {({ workspace, agents }) => (
        <div className="grid min-h-0 flex-1 content-start overflow-auto max-lg:divide-y lg:auto-rows-[minmax(100%,max-content)] lg:grid-cols-3 lg:divide-x">
          <Column title="Workspace" about="Checkouts and branches">
            <WorkspaceTree workspace={workspace} {...selecting} />
          </Column>
          <Column
            title="Agents"
            about="Who works, and on which paths"
            action={
              <Button look="quiet" icon={Plus} onClick={() => openDialog(<DelegateDialog session={root} />)}>
                Delegate
              </Button>
            }
          >
            <AgentTree agents={agents} {...selecting} />
            {refusals?.map(({ at, reason }) => (
              <li key={at} className="pt-2 text-dim text-xs">
                Policy refused a worker: {reason}
              </li>
            ))}
          </Column>
          <Column title="Conversation" about="Every branch is kept">
            {[agents.orchestrator, ...agents.workers].map(({ id, title }) => (
              <ConversationTree key={id} session={id} title={title} {...selecting} />
            ))}
          </Column>
        </div>
      )}
    </Loaded>
  );
}
