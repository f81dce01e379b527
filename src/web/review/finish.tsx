import { Check, GitCommitHorizontal, GitMerge, GitPullRequest, Play, RefreshCw, X } from "lucide-react";
import type { LandInput } from "../../contract/files.ts";
import type { Status } from "../../contract/sessions.ts";
import { count } from "../../contract/text.ts";
import type { CheckResult } from "../../contract/workspace.ts";
import { api } from "../link/connection.ts";
import { queries, refresh, useTrees } from "../link/queries.ts";
import { offerTrust } from "../pages/trust.tsx";
import { archive } from "../session/actions.tsx";
import { isInTurn } from "../session/context.ts";
import { useCommands } from "../shell/commands.ts";
import { WorkerActions, WorkerBadge } from "../task/workers.tsx";
import { Output, WebLink } from "../text/markdown.tsx";
import { Button } from "../ui/button.tsx";
import { Dialog, Field, openDialog, textOf } from "../ui/dialog.tsx";
import { PathList } from "../ui/marks.tsx";
import { Menu, MenuItem } from "../ui/menu.tsx";
import { tell } from "../ui/toasts.tsx";

function CommitDialog({ status: { session, title } }: { status: Status }) {
  async function run(form: FormData) {
    const { commit, branch, notices } = await api.files.commit({ session, message: textOf(form, "message") });
    tell(`Committed ${commit.slice(0, 7)}${branch ? ` on ${branch}` : ""}.`, notices);
  }
  return (
    <Dialog title="Commit all changes" action={{ label: "Commit", run }}>
      <Field label="Commit message">
        <textarea name="message" required defaultValue={title} className="field field-sizing-content min-h-20" />
      </Field>
    </Dialog>
  );
}

async function sync(session: string, how: { merge?: boolean; abort?: boolean } = {}): Promise<void> {
  const { base, outcome, conflicts, notices } = await api.files.sync({ session, ...how });
  void refresh(queries.files.diff.key());
  if (outcome !== "conflicted") return tell(`Sync with ${base}: ${outcome.replaceAll("-", " ")}.`, notices);
  openDialog(
    <Dialog
      title={`Conflicts with ${base}`}
      action={{ label: "Abort the sync", run: () => sync(session, { abort: true }) }}
    >
      <p className="text-soft">
        Close this to resolve them, yourself or through the agent. Aborting puts everything back.
      </p>
      <PathList paths={conflicts.map((path) => ({ path }))} />
      {notices.map((text) => (
        <p key={text} className="text-dim">
          {text}
        </p>
      ))}
    </Dialog>,
  );
}

async function offerLanding(input: LandInput): Promise<void> {
  const { how, branch, base, commits, remote } = await api.files.land({ ...input, dryRun: true });
  if (how === "already-landed") return tell(`${base} already has this work.`);
  async function run() {
    const { url, commit } = await api.files.land(input);
    void refresh(queries.files.diff.key());
    openDialog(
      input.pr ? (
        <Dialog title="The branch is pushed">{url && <WebLink href={url}>{url}</WebLink>}</Dialog>
      ) : (
        <Dialog title={`Landed on ${base}`} action={{ label: "Archive the task", run: () => archive(input.session) }}>
          <p className="text-soft">
            {base} is now at {commit?.slice(0, 7)}. Archiving ends the session and reclaims its checkout; the branch and
            the conversation stay.
          </p>
        </Dialog>
      ),
    );
  }
  openDialog(
    <Dialog
      title={input.pr ? `Open a pull request against ${base}?` : `Land on ${base}?`}
      action={{ label: input.pr ? "Push and open" : "Land", run }}
    >
      <p className="wrap-anywhere text-soft">
        {count(commits.length, "commit")} from {branch}, {input.pr ? `pushed to ${remote}` : `by ${how}`}.
      </p>
      <PathList paths={commits.map(({ id, subject }) => ({ path: `${id.slice(0, 7)} ${subject}` }))} />
    </Dialog>,
  );
}

function showCheck({ command, exitCode, output, passed, stale }: CheckResult, runAgain: () => Promise<void>): void {
  openDialog(
    <Dialog
      wide
      title={passed ? "The check passed" : `The check failed with exit code ${exitCode}`}
      action={{ label: "Run again", run: runAgain }}
    >
      {stale && <p className="text-warn">The files have changed since it ran.</p>}
      <Output text={`$ ${command}\n${output}`} />
    </Dialog>,
  );
}

async function runCheck(status: Status): Promise<void> {
  const repo = status.worktree?.path ?? "";
  const { commands } = await api.files.trust({ repo });
  if (commands.some(({ name, trusted }) => name === "check" && !trusted))
    return offerTrust(repo, () => runCheck(status));
  const result = await api.files.check({ session: status.session });
  if (!result.passed) showCheck(result, () => runCheck(status));
}

function CheckButton({ status }: { status: Status }) {
  const { check } = status;
  if (!check)
    return (
      <Button look="quiet" icon={Play} onClick={() => runCheck(status)}>
        Run check
      </Button>
    );
  const colour = check.stale ? "" : check.passed ? "[&>svg]:text-good" : "[&>svg]:text-bad";
  return (
    <Button
      look="quiet"
      icon={check.passed ? Check : X}
      className={colour}
      onClick={() => showCheck(check, () => runCheck(status))}
    >
      {check.stale ? "Check is stale" : check.passed ? "Check passed" : "Check failed"}
    </Button>
  );
}

export function FinishBar({ status }: { status: Status }) {
  const { session } = status;
  const worker = useTrees(session).data?.agents.workers.find(({ id }) => id === session);
  const disabled = isInTurn(status);
  const commit = () => openDialog(<CommitDialog status={status} />);
  useCommands([
    { name: "Run the check", icon: Play, run: () => runCheck(status) },
    { name: "Commit…", icon: GitCommitHorizontal, run: commit },
    { name: "Sync with the base", icon: RefreshCw, run: () => sync(session) },
    { name: "Land…", icon: GitMerge, run: () => offerLanding({ session }) },
  ]);
  return (
    <div className="flex shrink-0 flex-wrap items-center gap-1.5 border-t p-2">
      <CheckButton status={status} />
      <span className="flex-1" />
      {worker ? (
        <>
          <WorkerBadge worker={worker} />
          <WorkerActions worker={worker} />
        </>
      ) : (
        <>
          <Menu look="plain" text="Sync" disabled={disabled}>
            <MenuItem detail="Keeps uncommitted work" onSelect={() => sync(session)}>
              Rebase on the base
            </MenuItem>
            <MenuItem onSelect={() => sync(session, { merge: true })}>Merge the base in</MenuItem>
            <MenuItem onSelect={() => sync(session, { abort: true })}>Abort a conflicted sync</MenuItem>
          </Menu>
          <Button disabled={disabled} onClick={commit}>
            Commit…
          </Button>
          <Menu look="primary" text="Land" disabled={disabled}>
            <MenuItem icon={GitMerge} onSelect={() => offerLanding({ session })}>
              Merge into the base…
            </MenuItem>
            <MenuItem icon={GitCommitHorizontal} onSelect={() => offerLanding({ session, squash: true })}>
              Squash into the base…
            </MenuItem>
            <MenuItem icon={GitPullRequest} onSelect={() => offerLanding({ session, pr: true })}>
              Open a pull request…
            </MenuItem>
          </Menu>
        </>
      )}
    </div>
  );
}
