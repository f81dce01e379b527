import { createPatch } from "diff";
import { useMemo, useState } from "react";
import type { FileEdit } from "../../contract/entries.ts";
import { count } from "../../contract/text.ts";
import { Output } from "../text/markdown.tsx";
import { visible } from "../text/visible.ts";
import { Button } from "../ui/button.tsx";
import { DiffLine } from "./diff-line.tsx";
import { hunksOf } from "./patch.ts";

const firstLines = 40;
const moreLines = 500;

/** An edit that an agent made or asks to make. It may hold only part of the file, so lines have no numbers. */
export default function EditDiff({ path, oldText, newText }: FileEdit) {
  const [shown, setShown] = useState(firstLines);
  const lines = useMemo(() => {
    const patch = createPatch("", oldText ?? "", newText, "", "", { context: 2, timeout: 200 });
    return patch === undefined ? undefined : hunksOf(patch, path).flatMap((hunk) => hunk.lines);
  }, [path, oldText, newText]);
  return (
    <div className="overflow-hidden rounded-md border">
      <p className="code border-b bg-side px-3 py-1 text-soft">{visible(path)}</p>
      {lines ? (
        lines.slice(0, shown).map((line) => <DiffLine key={`${line.old} ${line.new}`} line={line} sides="none" />)
      ) : (
        <Output text={newText} />
      )}
      {lines && lines.length > shown && (
        <Button look="quiet" className="w-full" onClick={() => setShown(shown + moreLines)}>
          {count(lines.length - shown, "more line")}
        </Button>
      )}
    </div>
  );
}
