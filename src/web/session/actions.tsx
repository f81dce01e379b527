import { navigate } from "wouter/use-browser-location";
import { BridgeError } from "../../contract/errors.ts";
import type { Status } from "../../contract/sessions.ts";
import { count } from "../../contract/text.ts";
import { api } from "../link/connection.ts";
import { queries, refresh } from "../link/queries.ts";
import { changeView, openSession } from "../state/places.ts";
import { saved } from "../state/store.ts";
import { capitalized } from "../text/format.ts";
import { Dialog, Field, openDialog, textOf } from "../ui/dialog.tsx";
import { download } from "../ui/download.ts";
import { PathList } from "../ui/marks.tsx";
import { tell } from "../ui/toasts.tsx";

/** The leaf at which this browser last restored a session's files, for as long as that can be undone. */
export const restoredAt = (session: string) => saved<string | null>(`${session}.restored`, null);

export async function forkTo(session: string, entry: string | null): Promise<void> {
  await api.conversation.fork({ session, entry });
  changeView({ entry: undefined });
}

/** Shows what a restore would do, or without an entry what undoing the last would, and asks. */
export async function offerRestore(session: string, entry?: string): Promise<void> {
  const input = { session, entry, undo: !entry };
  const { paths, leftAlone } = (await api.files.restore({ ...input, dryRun: true })).restored;
  async function run() {
    const { restored, leaf } = await api.files.restore(input);
    restoredAt(session).set(entry ? leaf : null);
    void refresh(queries.sessions.status.key());
    if (restored.savedIn) tell("The restore is undone.", [`Edits made since are saved in ${restored.savedIn}.`]);
  }
  openDialog(
    <Dialog
      title={entry ? "Restore the files?" : "Undo the restore?"}
      action={{ label: entry ? "Restore files" : "Undo restore", run }}
    >
      <p className="text-soft">
        {entry
          ? "The files go back to how they were at this point. What they hold now is saved first, so you can undo this. The conversation and the commits stay as they are."
          : "The files go back to how they were before the last restore. The conversation stays as it is."}
      </p>
      {paths.length > 0 ? (
        <PathList paths={paths.map(({ path, action }) => ({ path, note: action }))} />
      ) : (
        <p>No file would change.</p>
      )}
      {leftAlone.length > 0 && (
        <PathList paths={leftAlone.map(({ path, reason }) => ({ path, note: `left alone: ${reason}` }))} />
      )}
    </Dialog>,
  );
}

export function SplitDialog({ session, entry }: { session: string; entry: string }) {
  async function run(form: FormData) {
    const made = await api.files.split({ session, entry, name: textOf(form, "name") || undefined });
    if (made.notices.length > 0) tell("The new task is ready.", made.notices);
    openSession(made.session);
  }
  return (
    <Dialog title="Split into a new task" action={{ label: "Split", run }}>
      <p className="text-soft">
        The new task gets the conversation up to this point, and its own worktree with the files as they were then. This
        task stays as it is.
      </p>
      <Field label="Name (optional)">
        <input name="name" maxLength={200} autoComplete="off" className="field" />
      </Field>
    </Dialog>
  );
}

export function RenameDialog({ status: { session, title } }: { status: Status }) {
  return (
    <Dialog
      title="Rename task"
      action={{ label: "Rename", run: (form) => api.sessions.set({ session, title: textOf(form, "title") }) }}
    >
      <input
        name="title"
        aria-label="Title"
        required
        maxLength={200}
        autoComplete="off"
        defaultValue={title}
        className="field"
      />
    </Dialog>
  );
}

export async function archive(session: string): Promise<void> {
  const { reclaimed, reasons, notices } = await api.worktrees.archive({ session });
  const outcome = reclaimed ? "Its checkout was reclaimed, and its branch stays." : "Its checkout is kept:";
  tell(`Ended and archived. ${outcome}`, [...reasons, ...notices]);
  navigate("/");
}

export async function exportSession({ session, slug }: Status, format: "jsonl" | "md"): Promise<void> {
  const pieces: string[] = [];
  for await (const { text, last } of await api.history.export({ session, format })) {
    pieces.push(text);
    if (last) return download(`${slug}.${format}`, new Blob(pieces, { type: "application/octet-stream" }));
  }
  throw new BridgeError("failed", "The export broke off, so nothing was saved.", "Try again.");
}

export async function offerForget(session: string): Promise<void> {
  const { title, entries, workers, stays } = await api.history.planForget({ session });
  async function run() {
    await api.history.forget({ session });
    navigate("/");
    tell("The conversation is forgotten.");
  }
  openDialog(
    <Dialog title={`Forget “${title}”?`} action={{ label: "Forget for good", danger: true, run }}>
      <p className="text-soft">
        This erases {count(entries, "entry", "entries")} from the history and the search index
        {workers.length > 0 && `, with the conversations of ${count(workers.length, "worker")}`}. It cannot be undone.
      </p>
      {stays.length > 0 && (
        <div className="well text-xs leading-5">
          <h3 className="font-medium">What stays</h3>
          {stays.map(({ kind, detail }) => (
            <p key={detail} className="wrap-anywhere text-soft">
              {capitalized(kind)}: {detail}
            </p>
          ))}
        </div>
      )}
    </Dialog>,
  );
}
