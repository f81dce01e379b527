import { memo, useState } from "react";
import { useStore } from "../state/store.ts";
import { coloursOf } from "./colours.ts";
import type { Token } from "./highlight.ts";
import { Tokens } from "./tokens.tsx";

type Coloured = { code: string; lines: Token[][] };

const nothing: Coloured = { code: "", lines: [] };

/** Code that grows has one question out at a time. It keeps the colours that it has, and its new end is plain. */
export const Highlighted = memo(function Highlighted({ code, language }: { code: string; language: string }) {
  const [{ asked, earlier }, setProgress] = useState({ asked: code, earlier: nothing });
  const lines = useStore(coloursOf(asked, language));
  const latest = lines ? { code: asked, lines } : earlier;
  if (lines && asked !== code) setProgress({ asked: code, earlier: latest });
  const shown = code.startsWith(latest.code) ? latest : nothing;
  const tokens = shown.lines.flatMap((line, index) => (index === 0 ? line : [{ text: "\n" }, ...line]));
  return <Tokens tokens={[...tokens, { text: code.slice(shown.code.length) }]} />;
});
