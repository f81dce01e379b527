import { memo } from "react";
import { highlight } from "./highlight.ts";
import { Tokens } from "./tokens.tsx";

export default memo(function Highlighted({ code, language }: { code: string; language: string }) {
  const lines = highlight(code, language);
  return <Tokens tokens={lines.flatMap((line, index) => (index === 0 ? line : [{ text: "\n" }, ...line]))} />;
});
