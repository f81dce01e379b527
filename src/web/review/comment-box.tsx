import { Trash2 } from "lucide-react";
import { Button } from "../ui/button.tsx";
import { type Comment, commentsOf } from "./notes.ts";

/** A comment is saved as it is typed, and sent with the others. */
export function CommentBox({
  session,
  comment,
  isOutdated,
}: {
  session: string;
  comment: Comment;
  isOutdated: boolean;
}) {
  const comments = commentsOf(session);
  const remove = () => comments.update((all) => all.filter(({ id }) => id !== comment.id));
  const write = (text: string) =>
    comments.update((all) => all.map((one) => (one.id === comment.id ? { ...one, text } : one)));
  return (
    <div className="border-y bg-side p-2">
      {isOutdated && (
        <p className="mb-1 truncate text-dim text-xs">
          Line {comment.line} has changed since. It was: <code className="font-mono">{comment.code}</code>
        </p>
      )}
      <div className="flex items-start gap-1">
        <textarea
          // biome-ignore lint/a11y/noAutofocus: the user has just asked to write it
          autoFocus={comment.text === ""}
          aria-label={`Your comment on line ${comment.line}`}
          placeholder="What should the agent change here?"
          value={comment.text}
          onChange={(event) => write(event.target.value)}
          onBlur={() => comment.text.trim() === "" && document.hasFocus() && remove()}
          // The list hides a new row until it is measured, and what is hidden cannot take the focus.
          className="field field-sizing-content visible resize-none"
        />
        <Button look="quiet" icon={Trash2} label="Delete comment" className="mt-0.75" onClick={remove} />
      </div>
    </div>
  );
}
