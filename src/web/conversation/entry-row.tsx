import {
  Brain,
  Circle,
  CircleCheck,
  CircleDot,
  Crosshair,
  FoldVertical,
  GitFork,
  Pencil,
  ShieldCheck,
  ShieldQuestion,
  ShieldX,
  Split,
} from "lucide-react";
import { memo } from "react";
import type { Approval } from "../../contract/agents.ts";
import type { Entry } from "../../contract/entries.ts";
import { headline } from "../../contract/text.ts";
import { forkTo, SplitDialog } from "../session/actions.tsx";
import { useSession } from "../session/context.ts";
import { changeView } from "../state/places.ts";
import { Markdown, Output } from "../text/markdown.tsx";
import { Button } from "../ui/button.tsx";
import { openDialog } from "../ui/dialog.tsx";
import { Badge, CopyButton } from "../ui/marks.tsx";
import { ApprovalCard } from "./approval-card.tsx";
import { AttachmentView } from "./attachments.tsx";
import { Fold } from "./fold.tsx";
import { ResendDialog } from "./resend.tsx";
import { decidedBy, type EntryOf, type Row } from "./rows.ts";
import { ToolRow, useShortPaths } from "./tool-row.tsx";
import { TurnEnd } from "./turn-end.tsx";
import { WorkerRow } from "./worker-rows.tsx";

type RowProps = Row & { isSelected: boolean; pending?: Approval };

const maxUnscrolledChars = 3000;

function UserMessage({ entry: { text = "", data }, isShell }: { entry: EntryOf<"user.message">; isShell: boolean }) {
  return (
    <div className="my-2 flex flex-col gap-2 rounded-lg border bg-wash px-3.5 py-2.5">
      {text.length > maxUnscrolledChars ? (
        <Output text={text} />
      ) : (
        <p className={isShell ? "code" : "wrap-anywhere whitespace-pre-wrap text-sm leading-[1.6]"}>
          {isShell && <span className="select-none text-dim">$ </span>}
          {text.trimEnd()}
        </p>
      )}
      {!!data.attachments?.length && (
        <div className="flex flex-wrap gap-2">
          {data.attachments.map((attachment) => (
            <AttachmentView key={attachment.sha256 + attachment.name} {...attachment} />
          ))}
        </div>
      )}
    </div>
  );
}

function Plan({ entry: { text = "", data } }: { entry: EntryOf<"plan"> }) {
  if (!data.steps) return <Markdown text={text} className="py-2" />;
  return (
    <ul aria-label="Plan" className="my-2 flex flex-col gap-1 rounded-lg border px-3 py-2.5">
      {data.steps.map(({ text, status }) => {
        const [Icon, colour] =
          status === "completed"
            ? [CircleCheck, "text-good"]
            : status === "in_progress"
              ? [CircleDot, "text-accent"]
              : [Circle, "text-dim"];
        return (
          <li key={text} className={`wrap-anywhere flex gap-2 ${status === "completed" ? "text-dim" : ""}`}>
            <Icon role="img" aria-label={status.replace("_", " ")} className={`mt-0.75 ${colour}`} />
            {text}
          </li>
        );
      })}
    </ul>
  );
}

type DecidedProps = {
  request?: EntryOf<"approval.requested">;
  answer?: EntryOf<"approval.resolved">;
  isSelected: boolean;
};

function Decided({ request, answer, isSelected }: DecidedProps) {
  const decision = answer?.data.decision;
  const Icon = !decision ? ShieldQuestion : decision === "allowed" || decision === "answered" ? ShieldCheck : ShieldX;
  const subject = useShortPaths()(request?.text ?? "");
  const detail = request?.data.detail;
  return (
    <Fold
      icon={<Icon className={decision === "denied" ? "text-bad" : ""} />}
      title={`${answer ? decidedBy(answer) : "Asked"}: ${headline((decision === "answered" && answer?.text) || subject, 200)}`}
      startsOpen={isSelected}
    >
      {subject && <Output text={subject} />}
      {detail && (request.data.kind === "plan" ? <Markdown text={detail} /> : <Output text={detail} />)}
      {answer?.text && <p className="wrap-anywhere whitespace-pre-wrap">{answer.text}</p>}
    </Fold>
  );
}

function Body({ entry, outcome, permit, isShell, isSelected, pending }: RowProps) {
  const text = entry.text ?? "";
  switch (entry.kind) {
    case "user.message":
      return <UserMessage entry={entry} isShell={isShell} />;
    case "assistant.message":
      return (
        <div className="py-2">
          {isShell ? <Output text={text} /> : <Markdown text={text} />}
          {entry.data.partial && <Badge tone="warn">cut off</Badge>}
        </div>
      );
    case "assistant.thought":
    case "summary":
      return (
        <Fold
          icon={entry.kind === "summary" ? <FoldVertical /> : <Brain />}
          title={entry.kind === "summary" ? "Summary of the conversation so far" : `Thought: ${headline(text, 200)}`}
          startsOpen={isSelected || entry.kind === "summary"}
        >
          <Markdown text={text} className="text-[13px] text-soft" />
        </Fold>
      );
    case "tool.call":
      return (
        <ToolRow
          permit={permit?.outcome as EntryOf<"approval.resolved">}
          call={entry}
          result={outcome as EntryOf<"tool.result">}
          isSelected={isSelected}
        />
      );
    case "tool.result":
      return <ToolRow result={entry} isSelected={isSelected} />;
    case "approval.requested":
      if (pending && !outcome) return <ApprovalCard approval={pending} />;
      return <Decided request={entry} answer={outcome as EntryOf<"approval.resolved">} isSelected={isSelected} />;
    case "approval.resolved":
      return <Decided answer={entry} isSelected={isSelected} />;
    case "plan":
      return <Plan entry={entry} />;
    case "worker.requested":
    case "worker.result":
      return <WorkerRow entry={entry} />;
    case "turn.ended":
      return <TurnEnd entry={entry} />;
  }
}

function Actions({ entry, isSelected }: { entry: Entry; isSelected: boolean }) {
  const { id } = useSession();
  const isMessage = entry.kind === "user.message" || entry.kind === "assistant.message";
  return (
    <div
      className={`absolute -top-4 right-1 z-10 flex rounded-lg border bg-raised shadow-xs ${isSelected ? "" : "pointer-events-none opacity-0 group-focus-within:pointer-events-auto group-hover:pointer-events-auto group-hover:opacity-100 group-has-focus-visible:opacity-100 pointer-coarse:group-focus-within:opacity-100"}`}
    >
      {isMessage && <CopyButton text={entry.text ?? ""} />}
      {entry.kind === "user.message" && (
        <Button
          look="quiet"
          icon={Pencil}
          label="Edit and resend"
          onClick={() => openDialog(<ResendDialog session={id} entry={entry} />)}
        />
      )}
      <Button look="quiet" icon={GitFork} label="Fork here (no file changes)" onClick={() => forkTo(id, entry.id)} />
      <Button
        look="quiet"
        icon={Split}
        label="Split into a new task"
        onClick={() => openDialog(<SplitDialog session={id} entry={entry.id} />)}
      />
      <Button
        look="quiet"
        icon={Crosshair}
        label="Compare the files with this point"
        aria-pressed={isSelected}
        onClick={() => changeView({ entry: isSelected ? undefined : entry.id })}
      />
    </div>
  );
}

export const EntryRow = memo(function EntryRow(props: RowProps) {
  const { entry, outcome, isSelected, pending, isRetold } = props;
  if (isRetold && !isSelected) return null;
  return (
    <article
      data-kind={entry.kind}
      aria-current={isSelected || undefined}
      // So that a tap shows the actions.
      tabIndex={-1}
      className="group relative -mx-2 flow-root rounded-lg px-2 outline-none aria-[current]:bg-accent/5 aria-[current]:ring-1 aria-[current]:ring-accent/40 aria-[current]:ring-inset"
    >
      <Body {...props} />
      {!pending && <Actions entry={outcome ?? entry} isSelected={isSelected} />}
    </article>
  );
});
