import { Info } from "lucide-react";
import { useSession } from "../session/context.ts";
import { type Store, useStore } from "../state/store.ts";
import { Markdown, Output } from "../text/markdown.tsx";
import { Spinner } from "../ui/button.tsx";
import { Sentence } from "../ui/sentence.tsx";
import type { Tail } from "./thread.ts";

const shownThoughtChars = 300;

/** Below the entries: text as it streams, what Bridge has to say about the turn, and that it is still going. */
export function TailView({ tail, isShell }: { tail: Store<Tail>; isShell: boolean }) {
  const { draft, notices, progress } = useStore(tail);
  const { status } = useSession();
  const isThinking = draft?.kind === "assistant.thought";
  return (
    <>
      {draft && !isThinking && (
        <div className="py-2">{isShell ? <Output text={draft.text} /> : <Markdown text={draft.text} />}</div>
      )}
      {notices.map((text) => (
        <div key={text} className="flex gap-2 py-1 text-dim text-xs leading-5">
          <Info className="mt-0.75" />
          <Sentence text={text} />
        </div>
      ))}
      {status?.state === "running" && (
        <div role="status" className="flex h-7 items-center gap-2 text-dim">
          <Spinner className="text-accent" />
          <span className="truncate">{progress ?? (isThinking ? "Thinking" : "Working")}</span>
        </div>
      )}
      {isThinking && (
        <p className="wrap-anywhere line-clamp-3 pl-5.5 text-dim text-xs">{draft.text.slice(-shownThoughtChars)}</p>
      )}
    </>
  );
}
