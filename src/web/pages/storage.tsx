import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { byteSize, count } from "../../contract/text.ts";
import type { ListedWorktree } from "../../contract/workspace.ts";
import { api } from "../link/connection.ts";
import { queries } from "../link/queries.ts";
import { Page, Section } from "../shell/page.tsx";
import { baseName, dateAndTime } from "../text/format.ts";
import { Button } from "../ui/button.tsx";
import { Dialog, openDialog } from "../ui/dialog.tsx";
import { Ago, Badge, PathList } from "../ui/marks.tsx";
import { Sentence } from "../ui/sentence.tsx";
import { Loaded } from "../ui/states.tsx";
import { tell } from "../ui/toasts.tsx";

async function reclaim({ id: worktree, slug }: ListedWorktree): Promise<void> {
  const { reclaimed, reasons, notices } = await api.worktrees.reclaim({ worktree });
  tell(reclaimed ? `Reclaimed ${slug}. Its branch stays.` : `${slug} is kept:`, [...reasons, ...notices]);
}

async function reopen({ id: worktree, slug }: ListedWorktree): Promise<void> {
  tell(`Reopened ${slug}.`, (await api.worktrees.reopen({ worktree })).notices);
}

async function offerDiscard({ id: worktree, slug }: ListedWorktree): Promise<void> {
  const plan = await api.worktrees.discard({ worktree, dryRun: true });
  if (plan.reasons.length > 0) return tell(`${slug} is kept:`, plan.reasons);
  async function run() {
    const { reclaimed, reasons, recover } = await api.worktrees.discard({ worktree });
    openDialog(
      <Dialog title={reclaimed ? `Discarded ${slug}` : `${slug} is kept`}>
        {reclaimed && recover.length > 0 && <p className="text-soft">This brings its work back:</p>}
        {[...reasons, ...recover].map((line) => (
          <pre key={line} className="code well">
            {line}
          </pre>
        ))}
      </Dialog>,
    );
  }
  openDialog(
    <Dialog title={`Discard ${slug}?`} action={{ label: "Discard", danger: true, run }}>
      <p className="text-soft">
        Its uncommitted work is saved to a rescue ref, and the checkout is removed. The branch and the conversation
        stay.
      </p>
      {plan.paths.length > 0 && <PathList paths={plan.paths.map((path) => ({ path }))} />}
    </Dialog>,
  );
}

function Checkout({ worktree }: { worktree: ListedWorktree }) {
  const { slug, kind, state, path, repository, bytes, reasons, usedAt } = worktree;
  const isBridges = kind === "task" || kind === "worker";
  const why =
    state === "reclaimed"
      ? "Only its branch remains"
      : reasons && (reasons.map((reason) => `Kept: ${reason}`).join("\n") || "Nothing would be lost by reclaiming it");
  return (
    <li className="flex flex-wrap items-center gap-x-2 px-3 pt-1.5 pb-2.5 sm:gap-x-4">
      <div className="flex h-7 min-w-0 flex-1 items-center gap-2">
        <span title={path} className="truncate font-medium">
          {slug}
        </span>
        {repository && <span className="shrink-0 text-dim text-xs max-sm:hidden">{baseName(repository)}</span>}
        {kind !== "task" && <Badge>{kind === "here" ? "your folder" : kind}</Badge>}
        {state !== "present" && <Badge tone={state === "missing" ? "bad" : "plain"}>{state}</Badge>}
      </div>
      <span className="w-14 text-right max-sm:hidden">{usedAt && <Ago time={usedAt} />}</span>
      <span className="shrink-0 sm:w-18 text-right text-soft text-xs tabular-nums">
        {bytes !== null && byteSize(bytes)}
      </span>
      <span className="ml-auto flex w-20 justify-end">
        {isBridges && state !== "present" && <Button onClick={() => reopen(worktree)}>Reopen</Button>}
        {isBridges &&
          state === "present" &&
          reasons &&
          (reasons.length === 0 ? (
            <Button onClick={() => reclaim(worktree)}>Reclaim</Button>
          ) : (
            <Button look="quiet" onClick={() => offerDiscard(worktree)}>
              Discard…
            </Button>
          ))}
      </span>
      <Sentence text={why ?? "Looking…"} className="w-full text-dim text-xs sm:pr-64" />
    </li>
  );
}

/** Every task that was ever archived leaves a reclaimed checkout, so few of those are listed unasked. */
const maxReclaimed = 5;

function CheckoutList({ worktrees }: { worktrees: ListedWorktree[] }) {
  const [showsAll, setShowsAll] = useState(false);
  const newestFirst = worktrees.toSorted((a, b) => (b.usedAt ?? "").localeCompare(a.usedAt ?? ""));
  const hidden = new Set(showsAll ? [] : newestFirst.filter(({ state }) => state === "reclaimed").slice(maxReclaimed));
  return (
    <ul className="divide-y">
      {worktrees.length === 0 && <li className="p-3 text-dim">None yet. Each task gets one.</li>}
      {newestFirst.map((worktree) => !hidden.has(worktree) && <Checkout key={worktree.id} worktree={worktree} />)}
      {hidden.size > 0 && (
        <li className="p-1.5">
          <Button look="quiet" onClick={() => setShowsAll(true)}>
            Show {count(hidden.size, "older reclaimed checkout")}
          </Button>
        </li>
      )}
    </ul>
  );
}

function Checkouts() {
  const listed = useQuery(queries.worktrees.list.queryOptions({ input: {} }));
  const inspected = useQuery(
    queries.worktrees.list.queryOptions({ input: { inspect: true }, refetchOnWindowFocus: false }),
  );
  const total = inspected.data?.worktrees.reduce((sum, { bytes }) => sum + (bytes ?? 0), 0);
  async function sweep() {
    const { worktrees, breaches } = await api.worktrees.sweep({});
    tell(`Reclaimed ${count(worktrees.filter(({ reclaimed }) => reclaimed).length, "checkout")}.`, breaches);
  }
  return (
    <Section
      title="Checkouts"
      about={`${total === undefined ? "" : `${byteSize(total)} in all. `}Reclaiming removes a checkout only when nothing would be lost.`}
      actions={
        <Button title="Reclaims what has long been idle, or is over budget" onClick={sweep}>
          Sweep now
        </Button>
      }
    >
      <Loaded query={inspected.isPending ? listed : inspected}>
        {({ worktrees }) => <CheckoutList worktrees={worktrees} />}
      </Loaded>
    </Section>
  );
}

function Snapshots() {
  const list = useQuery(queries.snapshots.list.queryOptions({ input: {}, refetchOnWindowFocus: false }));
  async function verify() {
    const { data, error } = await list.refetch();
    if (!data || error) throw error;
    tell(`${data.snapshots.filter(({ ok }) => ok).length} of ${count(data.snapshots.length, "snapshot")} verified.`);
  }
  return (
    <Section
      title="Snapshots"
      about="Copies of the history on this disk. For a backup, copy their folder to another device."
      actions={
        <>
          <Button onClick={verify}>Verify</Button>
          <Button onClick={() => api.snapshots.create({}).then(() => list.refetch())}>Take one now</Button>
        </>
      }
    >
      <Loaded query={list}>
        {({ snapshots }) => (
          <ul className="divide-y">
            {snapshots.length === 0 && <li className="p-3 text-dim">None yet. One is taken every 15 minutes.</li>}
            {snapshots.map(({ file, path, createdAt, bytes, ok, problem }) => (
              <li key={file} className="flex items-center gap-4 px-3 py-2.5">
                <div className="min-w-0 flex-1">
                  <p className="font-medium">{createdAt ? dateAndTime(createdAt) : "Of an unknown time"}</p>
                  <p title={path} className="wrap-anywhere text-dim text-xs">
                    {file}
                    {problem && `: ${problem}`}
                  </p>
                </div>
                <span className="whitespace-nowrap text-soft text-xs tabular-nums">{byteSize(bytes)}</span>
                <span className="flex w-20 justify-end">
                  <Badge tone={ok ? "good" : "bad"}>{ok ? "verified" : "bad"}</Badge>
                </span>
              </li>
            ))}
          </ul>
        )}
      </Loaded>
    </Section>
  );
}

export default function Storage() {
  return (
    <Page title="Storage">
      <Checkouts />
      <Snapshots />
    </Page>
  );
}
