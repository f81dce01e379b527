import { Check, Copy } from "lucide-react";
import { type ReactNode, useState } from "react";
import { now } from "../state/media.ts";
import { useStore } from "../state/store.ts";
import { ago, dateAndTime } from "../text/format.ts";
import { visible } from "../text/visible.ts";
import { Button } from "./button.tsx";

const tones = {
  plain: "bg-press text-soft",
  accent: "bg-accent/10 text-accent",
  good: "bg-good/10 text-good",
  warn: "bg-warn/10 text-warn",
  bad: "bg-bad/10 text-bad",
};
export type Tone = keyof typeof tones;

export function Badge({ tone = "plain", children }: { tone?: Tone; children: ReactNode }) {
  return (
    <span
      className={`inline-flex h-5 shrink-0 items-center gap-1 whitespace-nowrap rounded px-1.5 font-medium text-[11px] ${tones[tone]}`}
    >
      {children}
    </span>
  );
}

export function Key({ children }: { children: ReactNode }) {
  return (
    <kbd className="whitespace-nowrap rounded border border-edge px-1 font-sans text-[11px] text-dim leading-4 max-md:hidden">
      {children}
    </kbd>
  );
}

export function LineCounts({ added, deleted }: { added: number | null; deleted: number | null }) {
  return (
    <span className="inline-flex shrink-0 gap-1 text-[11px] tabular-nums">
      {!!added && <span className="text-good">+{added}</span>}
      {!!deleted && <span className="text-bad">−{deleted}</span>}
    </span>
  );
}

export function Ago({ time, className = "" }: { time: string; className?: string }) {
  return (
    <time
      dateTime={time}
      title={dateAndTime(time)}
      className={`shrink-0 text-[11px] text-dim tabular-nums ${className}`}
    >
      {ago(time, useStore(now))}
    </time>
  );
}

export function CopyButton({ text, className }: { text: string; className?: string }) {
  const [isCopied, setCopied] = useState(false);
  async function copy() {
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  }
  return <Button look="quiet" label="Copy" icon={isCopied ? Check : Copy} className={className} onClick={copy} />;
}

const maxListedPaths = 200;

export function PathList({ paths }: { paths: { path: string; note?: string }[] }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
    <ul tabIndex={0} className="well max-h-40 overflow-auto text-xs leading-5">
      {paths.slice(0, maxListedPaths).map(({ path, note }) => (
        <li key={path} className="flex justify-between gap-4">
          <span className="code">{visible(path)}</span>
          <span className="text-right text-dim">{note}</span>
        </li>
      ))}
      {paths.length > maxListedPaths && <li className="text-dim">and {paths.length - maxListedPaths} more</li>}
    </ul>
  );
}
