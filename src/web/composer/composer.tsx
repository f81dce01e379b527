import { ArrowUp, MessageSquare, Paperclip, X } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useId, useRef, useState } from "react";
import { flushSync } from "react-dom";
import type { Upload } from "../../contract/turns.ts";
import { isPicture, Thumbnail } from "../conversation/attachments.tsx";
import { progress } from "../link/live.ts";
import { type Problem, problemOf } from "../link/problem.ts";
import { useCommands } from "../shell/commands.ts";
import { isTouch } from "../state/media.ts";
import { saved, useStore } from "../state/store.ts";
import { Button } from "../ui/button.tsx";
import { Alert, Progress } from "../ui/states.tsx";
import { useSuggestions } from "./suggestions.ts";
import { checkFiles, filesOf, toUpload } from "./uploads.ts";

export type Written = { prompt: string; attachments: Upload[]; now: boolean };

type ComposerProps = {
  /** None for the message that starts a task. */
  session?: string;
  /** Where that message's `@` looks for files. */
  repo?: string;
  provider?: string;
  placeholder: string;
  sendLabel: string;
  disabled?: boolean;
  /** Left and right of the bottom row. */
  controls: ReactNode;
  status?: ReactNode;
  onSend(written: Written): Promise<unknown>;
};

export function Composer({
  session,
  repo,
  provider,
  placeholder,
  sendLabel,
  disabled,
  controls,
  status,
  onSend,
}: ComposerProps) {
  const draftKey = `${session ?? "new-task"}.draft`;
  const [draft, attached] = [saved(draftKey, ""), filesOf(draftKey)];
  const [text, files] = [useStore(draft), useStore(attached)];
  const [input, picker, listId] = [useRef<HTMLTextAreaElement>(null), useRef<HTMLInputElement>(null), useId()];
  const [caret, setCaret] = useState(0);
  const [chosen, setChosen] = useState(0);
  const [isSending, setSending] = useState(false);
  const [problem, setProblem] = useState<Problem>();
  const { word, suggestions } = useSuggestions(text.slice(0, caret), { provider, session, repo });
  const current = Math.min(chosen, suggestions.length - 1);
  const canSend = !disabled && text.trim() !== "";
  useCommands([{ name: "Write a message", icon: MessageSquare, keys: "r", run: () => input.current?.focus() }]);

  async function send(now = false) {
    if (!canSend || isSending) return;
    setSending(true);
    setProblem(undefined);
    progress.set("");
    try {
      await onSend({ prompt: text, attachments: await Promise.all(files.map(toUpload)), now });
      // The draft goes only once the daemon has the message, and what was typed meanwhile stays.
      draft.update((typed) => (typed.startsWith(text) ? typed.slice(text.length) : typed));
      attached.update((all) => all.filter((file) => !files.includes(file)));
    } catch (error) {
      setProblem(problemOf(error));
    }
    setSending(false);
  }

  function attach(more: FileList | null) {
    try {
      attached.set(checkFiles([...files, ...(more ?? [])]));
    } catch (error) {
      setProblem(problemOf(error));
    }
  }

  function accept(suggestion = "") {
    const head = `${text.slice(0, caret - word.length)}${suggestion} `;
    flushSync(() => draft.set(head + text.slice(caret)));
    input.current?.setSelectionRange(head.length, head.length);
    setCaret(head.length);
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.nativeEvent.isComposing || event.shiftKey) return;
    const move = (by: number) => setChosen((current + by + suggestions.length) % suggestions.length);
    const take = () => accept(suggestions[current]?.text);
    const actions: Record<string, () => unknown> =
      suggestions.length > 0
        ? { ArrowDown: () => move(1), ArrowUp: () => move(-1), Enter: take, Tab: take, Escape: () => setCaret(0) }
        : isTouch.get()
          ? {}
          : { Enter: () => send(event.altKey) };
    if (!actions[event.key]) return;
    event.preventDefault();
    actions[event.key]?.();
  }

  return (
    <div className="relative flex flex-col gap-2">
      {problem && <Alert {...problem} />}
      {suggestions.length > 0 && (
        <div
          id={listId}
          role="listbox"
          aria-label="Suggestions"
          className={`absolute inset-x-0 z-20 rounded-lg border border-edge bg-raised p-1 shadow-float ${session ? "bottom-full mb-1.5" : "top-full mt-1.5"}`}
        >
          {suggestions.map(({ text, detail }, index) => (
            <div
              key={text}
              id={`${listId}${index}`}
              role="option"
              tabIndex={-1}
              aria-selected={index === current}
              className="option hover:bg-wash"
              onMouseDown={(event) => {
                event.preventDefault();
                accept(text);
              }}
            >
              <span className="max-w-full shrink-0 truncate font-mono text-xs">{text}</span>
              <span className="truncate text-dim text-xs">{detail}</span>
            </div>
          ))}
        </div>
      )}
      <div className="@container rounded-xl border border-edge bg-raised shadow-xs has-[textarea:focus]:border-accent/60">
        {files.length > 0 && (
          <ul aria-label="Attachments" className="flex flex-wrap gap-2 px-3 pt-3">
            {files.map((file, index) => (
              <li key={index} className="flex items-center gap-2 rounded-md border pl-1.5 text-xs">
                {isPicture(file.type) && <Thumbnail blob={file} name="" className="size-5 rounded-sm object-cover" />}
                <span className="max-w-40 truncate">{file.name}</span>
                <Button
                  look="quiet"
                  icon={X}
                  label={`Remove ${file.name}`}
                  onClick={() => attached.set(files.toSpliced(index, 1))}
                />
              </li>
            ))}
          </ul>
        )}
        <textarea
          ref={input}
          // biome-ignore lint/a11y/noAutofocus: writing is all that the new task's page is for
          autoFocus={!session}
          aria-label="Message"
          aria-controls={suggestions.length > 0 ? listId : undefined}
          aria-activedescendant={suggestions.length > 0 ? `${listId}${current}` : undefined}
          placeholder={placeholder}
          value={text}
          onChange={({ target }) => {
            draft.set(target.value);
            setCaret(target.selectionStart);
            setChosen(0);
          }}
          onSelect={({ currentTarget }) => caret > 0 && setCaret(currentTarget.selectionStart)}
          onBlur={() => setCaret(0)}
          onKeyDown={onKeyDown}
          onPaste={(event) => {
            // Office programs put a picture of the text beside it.
            if (event.clipboardData.files.length === 0 || event.clipboardData.types.includes("text/rtf")) return;
            event.preventDefault();
            attach(event.clipboardData.files);
          }}
          onDrop={(event) => {
            if (event.dataTransfer.files.length === 0) return;
            event.preventDefault();
            attach(event.dataTransfer.files);
          }}
          className={`field-sizing-content block max-h-[40dvh] w-full resize-none px-3.5 pt-3 pb-1 outline-none ${session ? "min-h-12" : "min-h-28"} ${provider === "shell" ? "font-mono" : "text-sm"}`}
        />
        <div className="flex items-end gap-1 p-1.5 @max-md:gap-0">
          <div className="flex min-w-0 flex-1 flex-wrap items-center *:px-2 @max-md:*:gap-0.5 @max-md:*:px-1">
            {controls}
          </div>
          {status}
          <input
            ref={picker}
            type="file"
            multiple
            hidden
            onChange={({ target }) => {
              attach(target.files);
              target.value = "";
            }}
          />
          <Button look="quiet" icon={Paperclip} label="Attach files" onClick={() => picker.current?.click()} />
          <Button
            look="primary"
            icon={ArrowUp}
            label={sendLabel}
            busy={isSending}
            disabled={!canSend}
            onClick={() => send()}
          />
        </div>
      </div>
      {isSending && !session && <Progress />}
    </div>
  );
}
