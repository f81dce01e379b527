/** One of Bridge's own messages, in which commands stand between backticks. */
export function Sentence({ text, className = "" }: { text: string; className?: string }) {
  return (
    <p className={`wrap-anywhere whitespace-pre-wrap ${className}`}>
      {text.split(/`([^`\n]+)`/).map((part, index) =>
        index % 2 === 0 ? (
          part
        ) : (
          <code key={index} className="rounded bg-press px-1 font-mono text-ink text-xs">
            {part}
          </code>
        ),
      )}
    </p>
  );
}
