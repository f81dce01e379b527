import type { Token } from "./highlight.ts";

export function Tokens({ tokens }: { tokens: Token[] }) {
  return tokens.map(({ text, className }, index) =>
    className ? (
      // biome-ignore lint/suspicious/noArrayIndexKey: a run has no identity but its place
      <span key={index} className={className}>
        {text}
      </span>
    ) : (
      text
    ),
  );
}
