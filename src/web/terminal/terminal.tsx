import "@xterm/xterm/css/xterm.css";
import { FitAddon } from "@xterm/addon-fit";
import { type ITheme, Terminal as Screen } from "@xterm/xterm";
import { Power } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import type { TerminalSubject } from "../../contract/web.ts";
import { api } from "../link/connection.ts";
import { problemOf } from "../link/problem.ts";
import { prefersDark } from "../state/media.ts";
import { theme } from "../state/preferences.ts";
import { Button } from "../ui/button.tsx";
import { Key } from "../ui/marks.tsx";
import { Alert } from "../ui/states.tsx";
import { type Attachment, attach } from "./attach.ts";
import "./allow-styles.ts";

function coloursOf(element: HTMLElement): ITheme {
  const { color, backgroundColor } = getComputedStyle(element);
  return {
    foreground: color,
    cursor: color,
    background: backgroundColor,
    cursorAccent: backgroundColor,
    selectionBackground: "#7c86f055",
  };
}

type TerminalProps = { subject: TerminalSubject; title?: string; tools?: ReactNode };

function Attached({ subject, title, tools, onRestart }: TerminalProps & { onRestart(): void }) {
  const host = useRef<HTMLDivElement>(null);
  const [{ terminal, ending, error }, setState] = useState<Attachment>({});
  const [firstSubject] = useState(subject);

  useEffect(() => {
    const element = host.current as HTMLDivElement;
    const screen = new Screen({
      fontFamily: getComputedStyle(element).fontFamily,
      fontSize: 12,
      lineHeight: 1.25,
      scrollback: 10_000,
      minimumContrastRatio: 4.5,
      theme: coloursOf(element),
    });
    const fitter = new FitAddon();
    screen.loadAddon(fitter);
    screen.open(element);
    // Tab and Escape belong to the program, so the keyboard needs another way out.
    screen.attachCustomKeyEventHandler((event) => {
      if (event.key === "Escape" && event.shiftKey) screen.blur();
      return event.key !== "Escape" || !event.shiftKey;
    });
    fitter.fit();
    screen.focus();
    const observer = new ResizeObserver(() => fitter.fit());
    observer.observe(element);
    const recolour = () => {
      screen.options.theme = coloursOf(element);
    };
    const subscriptions = [theme.subscribe(recolour), prefersDark.subscribe(recolour)];
    const leaving = new AbortController();
    attach(screen, firstSubject, leaving.signal, setState).catch((error) => setState({ error }));
    return () => {
      leaving.abort();
      observer.disconnect();
      for (const unsubscribe of subscriptions) unsubscribe();
      screen.dispose();
    };
  }, [firstSubject]);

  // A shell waits for the user to come back. A sign-in that was left is over.
  useEffect(() => {
    if (terminal && "login" in firstSubject) return () => void api.terminals.close({ terminal }).catch(() => {});
  }, [terminal, firstSubject]);

  return (
    <div className="flex min-h-0 flex-1 flex-col">
      <div className="flex h-9.25 shrink-0 items-center gap-1.5 border-b pr-1.5 pl-3 text-dim text-xs">
        <span title={title} className="flex-1 truncate">
          {ending ?? title?.replace(/^\/.*\/worktrees\//, "")}
        </span>
        {terminal && <Key>Shift Esc leaves</Key>}
        {terminal && (
          <Button
            look="quiet"
            icon={Power}
            label="End the terminal and what runs in it"
            onClick={() => api.terminals.close({ terminal })}
          />
        )}
        {(ending || !!error) && <Button onClick={onRestart}>Start again</Button>}
        {tools}
      </div>
      {!!error && (
        <div className="p-3">
          <Alert {...problemOf(error)} />
        </div>
      )}
      <div className="min-h-0 flex-1 overflow-hidden bg-page py-2 pl-3">
        <div ref={host} className="h-full bg-page font-mono [&_.xterm-viewport]:hidden" />
      </div>
    </div>
  );
}

export default function Terminal(props: TerminalProps) {
  const [starts, setStarts] = useState(0);
  return <Attached key={starts} {...props} onRestart={() => setStarts(starts + 1)} />;
}
