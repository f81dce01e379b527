import { Children } from "react";

/** One of Bridge's own messages, in which commands stand between backticks. */
export function Sentence({ text, className = "" }: { text: string; className?: string }) {
  const parts = text.split(/`([^`\n]+)`/).map((part, index) =>
    // biome-ignore lint/correctness/useJsxKeyInIterable: Children.toArray gives the keys
    index % 2 === 0 ? part : <code className="rounded bg-press px-1 font-mono text-ink text-xs">{part}</code>,
  );
  return <p className={`wrap-anywhere whitespace-pre-wrap ${className}`}>{Children.toArray(parts)}</p>;
}
