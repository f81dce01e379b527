import type { Element } from "hast";
import { memo, type ReactNode, useDeferredValue, useState } from "react";
import formatMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { byteSize } from "../../contract/text.ts";
import { Button } from "../ui/button.tsx";
import { CopyButton } from "../ui/marks.tsx";
import { Boundary } from "../ui/states.tsx";
import { blocksOf } from "./blocks.ts";
import { Highlighted } from "./highlighted.tsx";
import { recent } from "./recent.ts";
import { plainOutput, visible } from "./visible.ts";

/** Parsing more than this at once would freeze the page. */
const maxFormattedChars = 30_000;
const maxBlockChars = 10_000;
const maxAtOnceChars = 2000;
const maxParsedBlocks = 1000;
const maxOutputChars = 20_000;
/** The parser recurses into quotes and lists, and thousands of levels overflow the stack. */
const nestedTooDeep = /^([ \t]*(>|[-*+][ \t]|\d+[.)][ \t])){100}/m;

function CodeBlock({ node }: { node?: Element }) {
  const inner = node?.children[0] as Element | undefined;
  const [content] = inner?.children ?? [];
  const code = visible(content?.type === "text" ? content.value.replace(/\r?\n$/, "").replaceAll("\r\n", "\n") : "");
  const language = /language-([^\s,]+)/.exec(String(inner?.properties.className))?.[1]?.toLowerCase();
  return (
    <div className="group/code relative">
      <pre className="code well">
        <Boundary fallback={code}>{language ? <Highlighted code={code} language={language} /> : code}</Boundary>
      </pre>
      <CopyButton
        text={code}
        className="absolute top-1 right-1 bg-side opacity-0 focus:opacity-100 group-hover/code:opacity-100"
      />
    </div>
  );
}

/** Only a link to the web is a link. Anything else, this page's own addresses included, stays text. */
export function WebLink({ href = "", children }: { href?: string; children?: ReactNode }) {
  const url = /^(https?:\/\/|mailto:)/i.test(href) && URL.canParse(href) ? new URL(href) : undefined;
  if (!url || url.origin === location.origin) return <span title={href}>{children}</span>;
  return (
    <a
      href={href}
      title={href}
      target="_blank"
      rel="noreferrer noopener"
      className="text-accent underline underline-offset-2"
    >
      {children}
    </a>
  );
}

const components: Components = {
  pre: CodeBlock,
  a: WebLink,
  img: ({ src, alt }) => <WebLink href={src}>[image: {alt || src}]</WebLink>,
  input: ({ checked }) => (checked ? "☑" : "☐"),
  table: ({ children }) => (
    <div className="overflow-x-auto">
      <table>{children}</table>
    </div>
  ),
};
const plugins = [remarkGfm];

/** Blocks that were drawn lately, so that a streamed message is not parsed again when it becomes an entry. */
const parsed = recent<ReactNode>(maxParsedBlocks);

function Formatted({ text }: { text: string }) {
  return parsed.get(text, () => formatMarkdown({ children: text, remarkPlugins: plugins, components }));
}

function isFormattable(block: string): boolean {
  return /^(```|~~~)/.test(block) || (block.length <= maxBlockChars && !nestedTooDeep.test(block));
}

/** A block that `mayWait` starts as plain text, and is formatted between frames. */
const Block = memo(function Block({ text, mayWait }: { text: string; mayWait: boolean }) {
  const isDue = useDeferredValue(true, !mayWait || parsed.has(text));
  const plain = <div className="whitespace-pre-wrap">{text.trimEnd()}</div>;
  if (!isDue || !isFormattable(text)) return plain;
  return (
    <Boundary fallback={plain}>
      <Formatted text={text} />
    </Boundary>
  );
});

/** An agent's text. HTML in it is shown, never run, and nothing that it names is fetched. */
export const Markdown = memo(function Markdown({ text, className = "" }: { text: string; className?: string }) {
  const [shownChars, setShownChars] = useState(maxFormattedChars);
  // A message that grows as it streams has little to parse at any one time.
  const [mayWait] = useState(text.length > maxAtOnceChars);
  return (
    <div className={`prose ${className}`}>
      {blocksOf(text.slice(0, shownChars)).map((block, index) => (
        <Block key={index} text={block} mayWait={mayWait} />
      ))}
      {text.length > shownChars && (
        <Button onClick={() => setShownChars(shownChars + maxFormattedChars)}>
          Show more ({byteSize(text.length - shownChars)} left)
        </Button>
      )}
    </div>
  );
});

/** What a program printed. Of a long one, the end is shown first. */
export const Output = memo(function Output({ text }: { text: string }) {
  const [isWhole, setWhole] = useState(false);
  const isCut = !isWhole && text.length > maxOutputChars;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
    <div tabIndex={0} className="well flex max-h-80 flex-col-reverse overflow-auto">
      <div>
        {isCut && <Button onClick={() => setWhole(true)}>Show all {byteSize(text.length)}</Button>}
        <pre className="code text-soft">{plainOutput(isCut ? text.slice(-maxOutputChars) : text)}</pre>
      </div>
    </div>
  );
});
