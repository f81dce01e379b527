import { ChevronRight } from "lucide-react";
import { type Ref, useCallback, useImperativeHandle, useMemo, useRef, useState } from "react";
import { VList, type VListHandle } from "virtua";
import type { FileDiff } from "../../contract/workspace.ts";
import { useStore } from "../state/store.ts";
import { visible } from "../text/visible.ts";
import { Badge, LineCounts } from "../ui/marks.tsx";
import { CommentBox } from "./comment-box.tsx";
import { DiffLine } from "./diff-line.tsx";
import { type DiffRow, rowsOfFile } from "./diff-rows.ts";
import { commentsOf, fingerprint, newComment, viewedOf } from "./notes.ts";
import type { Line } from "./patch.ts";

/** A file starts folded if it is longer than this, or once the files before it have filled the budget. */
const maxOpenLines = 2000;
const openLinesBudget = 60_000;

export type DiffHandle = { show(path: string): void };

type HeaderProps = { file: FileDiff; isOpen: boolean; isViewed: boolean; onToggle(): void; onViewed?(): void };

function FileHeader({ file, isOpen, isViewed, onToggle, onViewed }: HeaderProps) {
  const path = visible(file.path);
  const folder = path.slice(0, path.lastIndexOf("/") + 1);
  return (
    <div className="-mt-px flex h-9 items-center gap-3 border-y bg-side pr-3 text-xs">
      <button
        type="button"
        aria-expanded={isOpen}
        title={file.oldPath ? `${file.oldPath} → ${path}` : path}
        onClick={onToggle}
        className="flex h-full min-w-0 flex-1 items-center gap-2 pl-3 text-left"
      >
        <ChevronRight className={`text-dim ${isOpen ? "rotate-90" : ""}`} />
        <span className="flex min-w-0">
          <span className="shrink-[100] truncate text-dim">{folder}</span>
          <span className={`truncate font-medium ${isViewed ? "text-dim" : ""}`}>{path.slice(folder.length)}</span>
        </span>
        {file.change !== "modified" && <Badge>{file.change}</Badge>}
        <LineCounts {...file} />
      </button>
      {onViewed && (
        <label className="flex h-full cursor-pointer items-center gap-1.5 text-dim">
          <input type="checkbox" aria-label={`Viewed ${path}`} checked={isViewed} onChange={onViewed} />
          Viewed
        </label>
      )}
    </div>
  );
}

type DiffProps = { session: string; files: FileDiff[]; isSplit: boolean; takesNotes: boolean; ref?: Ref<DiffHandle> };

export function DiffView({ session, files, isSplit, takesNotes, ref }: DiffProps) {
  const [comments, viewed] = [useStore(commentsOf(session)), useStore(viewedOf(session))];
  const [opened, setOpened] = useState(new Map<string, boolean>());
  /** The file whose header has scrolled away while its lines are still in view. */
  const [pinnedPath, setPinnedPath] = useState<string>();
  const list = useRef<VListHandle>(null);

  const rows = useMemo(() => {
    const byPath = Map.groupBy(takesNotes ? comments : [], ({ path }) => path);
    let lines = 0;
    return files.flatMap((file) => {
      const size = (file.added ?? 0) + (file.deleted ?? 0);
      if (size <= maxOpenLines) lines += size;
      const isViewed = takesNotes && file.path in viewed && viewed[file.path] === fingerprint(file);
      const isOpen = opened.get(file.path) ?? (!isViewed && size <= maxOpenLines && lines <= openLinesBudget);
      return rowsOfFile(file, isOpen, isSplit, byPath.get(file.path) ?? []);
    });
  }, [files, opened, viewed, comments, isSplit, takesNotes]);

  const scrollTo = (path: string) => list.current?.scrollToIndex(rows.findIndex(({ file }) => file.path === path));
  useImperativeHandle(ref, () => ({
    show(path) {
      setOpened(new Map(opened).set(path, true));
      scrollTo(path);
    },
  }));

  function header(file: FileDiff, isOpen: boolean, isPinned = false) {
    const isViewed = takesNotes && viewed[file.path] === fingerprint(file);
    function setOpen(open: boolean) {
      setOpened(new Map(opened).set(file.path, open));
      if (isPinned) scrollTo(file.path);
    }
    function toggleViewed() {
      viewedOf(session).update(({ [file.path]: _, ...others }) =>
        isViewed ? others : { ...others, [file.path]: fingerprint(file) },
      );
      setOpened(new Map([...opened].filter(([path]) => path !== file.path)));
      if (isPinned) scrollTo(file.path);
    }
    return (
      <FileHeader
        {...{ file, isOpen, isViewed }}
        onToggle={() => setOpen(!isOpen)}
        onViewed={takesNotes ? toggleViewed : undefined}
      />
    );
  }

  const addComment = useCallback(
    (line: Line) => commentsOf(session).update((all) => [...all, newComment(line)]),
    [session],
  );
  const onComment = takesNotes ? addComment : undefined;

  function draw(row: DiffRow) {
    switch (row.type) {
      case "file":
        return header(row.file, row.isOpen);
      case "note":
        return <p className="truncate bg-accent/5 px-3 py-0.5 font-mono text-[11px] text-dim">{row.text}</p>;
      case "line":
        return <DiffLine line={row.line} sides="both" onComment={onComment} />;
      case "pair":
        return (
          <div className="grid grid-cols-2 divide-x">
            <DiffLine line={row.pair[0]} sides="old" onComment={onComment} />
            <DiffLine line={row.pair[1]} sides="new" onComment={onComment} />
          </div>
        );
      case "comment":
        return <CommentBox session={session} comment={row.comment} isOutdated={row.isOutdated} />;
    }
  }

  function onScroll(offset: number) {
    const top = rows[list.current?.findItemIndex(offset + 1) ?? 0];
    setPinnedPath(top?.type === "file" ? undefined : top?.file.path);
  }

  const pinned = files.find(({ path }) => path === pinnedPath);
  return (
    <div className="relative min-h-0 min-w-0 flex-1">
      <VList
        ref={list}
        data={rows}
        itemSize={20}
        role="region"
        aria-label="Diff"
        tabIndex={0}
        className="outline-none"
        onScroll={onScroll}
      >
        {(row) => <div key={row.key}>{draw(row)}</div>}
      </VList>
      {pinned && <div className="absolute inset-x-0 top-0">{header(pinned, true, true)}</div>}
    </div>
  );
}
