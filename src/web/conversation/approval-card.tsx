import { Check, ClipboardList, MessageCircleQuestion, ShieldQuestion } from "lucide-react";
import { useState } from "react";
import type { Approval, Question } from "../../contract/agents.ts";
import { api } from "../link/connection.ts";
import { useCommands } from "../shell/commands.ts";
import { keyLabel } from "../shell/palette.tsx";
import { Markdown } from "../text/markdown.tsx";
import { visible } from "../text/visible.ts";
import { Button } from "../ui/button.tsx";
import { Key, PathList } from "../ui/marks.tsx";
import { report } from "../ui/toasts.tsx";
import { Edits, useShortPaths } from "./tool-row.tsx";

const approveKeys = "mod+shift+enter";

type Answer = { picked: string[]; typed: string };
const noAnswer: Answer = { picked: [], typed: "" };

function QuestionFields({
  question,
  answer,
  onChange,
}: {
  question: Question;
  answer: Answer;
  onChange(answer: Answer): void;
}) {
  const { text, options, multiple } = question;
  const { picked, typed } = answer;
  function pick(option: string) {
    if (!multiple) return onChange({ picked: [option], typed: "" });
    onChange({
      typed,
      picked: picked.includes(option) ? picked.filter((other) => other !== option) : [...picked, option],
    });
  }
  return (
    <fieldset className="flex min-w-0 flex-col gap-1.5">
      <legend className="wrap-anywhere mb-2 whitespace-pre-wrap text-sm">{text}</legend>
      {options.map((option) => (
        <label
          key={option}
          className="wrap-anywhere flex cursor-pointer items-center gap-2 rounded-md border bg-page px-2.5 py-1.5 has-checked:border-accent"
        >
          <input
            type={multiple ? "checkbox" : "radio"}
            checked={picked.includes(option)}
            onChange={() => pick(option)}
          />
          {option}
        </label>
      ))}
      <input
        className="field"
        aria-label="Your own answer"
        placeholder={options.length > 0 ? "Or in your own words" : "Your answer"}
        value={typed}
        onChange={(event) => onChange({ picked: multiple ? picked : [], typed: event.target.value })}
      />
    </fieldset>
  );
}

function Questions({ approval: { id, questions = [] } }: { approval: Approval }) {
  const [given, setGiven] = useState(questions.map(() => noAnswer));
  const answers = given.map(({ picked, typed }) => [...picked, typed.trim()].filter(Boolean).join(", "));
  return (
    <form
      className="flex flex-col gap-3"
      onSubmit={(event) => {
        event.preventDefault();
        api.approvals.answer({ approval: id, answers }).catch(report);
      }}
    >
      {questions.map((question, index) => (
        <QuestionFields
          key={question.text}
          question={question}
          answer={given[index] ?? noAnswer}
          onChange={(answer) => setGiven(given.with(index, answer))}
        />
      ))}
      <div className="flex gap-2">
        <Button type="submit" look="primary" disabled={answers.includes("")}>
          Answer
        </Button>
        <Button onClick={() => api.approvals.deny({ approval: id })}>Decline</Button>
      </div>
    </form>
  );
}

/** All that the user needs to decide. A command is never shortened. */
function Asked({ approval: { kind, title, command, detail, edits = [], writes = [] } }: { approval: Approval }) {
  const short = useShortPaths();
  if (kind === "plan") return <Markdown text={detail ?? title} />;
  const otherWrites = writes.filter((path) => !edits.some((edit) => edit.path === path));
  return (
    <>
      {command === undefined ? (
        <p className="wrap-anywhere">{visible(short(title))}</p>
      ) : (
        <pre className="code well">{visible(command)}</pre>
      )}
      {detail && <pre className="code well text-soft">{visible(detail)}</pre>}
      {otherWrites.length > 0 && <PathList paths={otherWrites.map((path) => ({ path: short(path) }))} />}
      <Edits edits={edits} />
    </>
  );
}

function Decision({ approval: { id: approval, kind, suggestedRules } }: { approval: Approval }) {
  const [reason, setReason] = useState("");
  const approve = (always?: true) => api.approvals.approve({ approval, always });
  const deny = () => api.approvals.deny({ approval, message: reason.trim() || undefined });
  useCommands([{ name: "Approve", icon: Check, keys: approveKeys, run: () => approve() }]);
  return (
    <div className="flex flex-wrap items-center gap-2">
      <Button look="primary" title={keyLabel(approveKeys)} onClick={() => approve()}>
        {kind === "plan" ? "Accept plan" : "Approve"}
      </Button>
      {!!suggestedRules?.length && (
        <Button
          className="max-w-full"
          title="Saves a rule for this repository, for every provider"
          onClick={() => approve(true)}
        >
          Always allow <code className="truncate font-mono font-normal">{visible(suggestedRules.join(", "))}</code>
        </Button>
      )}
      <Button onClick={deny}>{kind === "plan" ? "Keep planning" : "Deny"}</Button>
      <input
        className="field h-7 w-auto flex-1 basis-40 text-xs"
        aria-label="Why not"
        placeholder={kind === "plan" ? "What should change?" : "Tell the agent why not"}
        value={reason}
        onChange={(event) => setReason(event.target.value)}
        onKeyDown={(event) =>
          event.key === "Enter" &&
          !event.shiftKey &&
          !event.nativeEvent.isComposing &&
          reason.trim() &&
          deny().catch(report)
        }
      />
    </div>
  );
}

export function ApprovalCard({ approval }: { approval: Approval }) {
  const { kind, command } = approval;
  const [Icon, heading] =
    kind === "question"
      ? [MessageCircleQuestion, "The agent asks"]
      : kind === "plan"
        ? [ClipboardList, "The agent has a plan"]
        : [ShieldQuestion, command === undefined ? "The agent asks for permission" : "The agent wants to run"];
  return (
    <section aria-label={heading} className="my-2 flex flex-col gap-2.5 rounded-lg border border-warn/40 bg-raised p-3">
      <h2 className="flex items-center gap-2 font-medium">
        <Icon className="text-warn" />
        <span className="flex-1">{heading}</span>
        {kind !== "question" && <Key>{keyLabel(approveKeys)}</Key>}
      </h2>
      {kind === "question" ? (
        <Questions approval={approval} />
      ) : (
        <>
          <Asked approval={approval} />
          <Decision approval={approval} />
        </>
      )}
    </section>
  );
}
