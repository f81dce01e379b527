import { Check } from "lucide-react";
import { useState } from "react";
import { VList } from "virtua";
import type { FileDiff } from "../../contract/workspace.ts";
import { visible } from "../text/visible.ts";
import { LineCounts } from "../ui/marks.tsx";

type FileListProps = { files: FileDiff[]; isViewed(file: FileDiff): boolean; onChoose(path: string): void };

export function FileList({ files, isViewed, onChoose }: FileListProps) {
  const [filter, setFilter] = useState("");
  const shown = files.filter(({ path }) => path.toLowerCase().includes(filter.trim().toLowerCase()));
  return (
    <nav
      aria-label="Changed files"
      className="flex h-52 shrink-0 flex-col border-b @3xl:h-auto @3xl:w-72 @3xl:border-r @3xl:border-b-0"
    >
      <input
        aria-label="Filter files"
        placeholder="Filter files"
        value={filter}
        onChange={(event) => setFilter(event.target.value)}
        onKeyDown={(event) => event.key === "Enter" && shown[0] && onChoose(shown[0].path)}
        className="h-8.75 shrink-0 border-b px-3 text-xs"
      />
      <VList data={shown} className="min-h-0 flex-1">
        {(file) => (
          <button
            key={file.path}
            type="button"
            title={file.path}
            onClick={() => onChoose(file.path)}
            className="flex h-7 w-full items-center gap-2 px-3 text-left text-xs hover:bg-wash"
          >
            <span className={`flex-1 truncate ${isViewed(file) ? "text-dim" : ""}`}>{visible(file.path)}</span>
            {isViewed(file) ? <Check className="text-good" /> : <LineCounts {...file} />}
          </button>
        )}
      </VList>
    </nav>
  );
}
