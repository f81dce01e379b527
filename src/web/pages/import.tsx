import type { ImportedFile, ImportReport } from "../../contract/history.ts";
import { count } from "../../contract/text.ts";
import { api } from "../link/connection.ts";
import { Dialog, Field, openDialog, textOf } from "../ui/dialog.tsx";
import { PathList } from "../ui/marks.tsx";

function noteOn({ problem, skippedLines, entries }: ImportedFile): string {
  const skipped = Object.values(skippedLines ?? {}).reduce((sum, lines) => sum + lines, 0);
  return problem ?? `${count(entries, "entry", "entries")}${skipped ? `, ${count(skipped, "line")} skipped` : ""}`;
}

function Imported({ sessions, entries, unchanged, searched, files }: ImportReport) {
  return (
    <Dialog title={sessions.length > 0 ? `Imported ${count(sessions.length, "session")}` : "Nothing new to import"}>
      <p className="wrap-anywhere text-soft">
        Found {count(entries, "new entry", "new entries")} in {searched.join(" and ")}.
        {unchanged > 0 && ` ${count(unchanged, "file")} held nothing new.`}
      </p>
      {files.length > 0 && (
        <PathList
          paths={files.map((file) => ({ path: (!file.problem && file.title) || file.path, note: noteOn(file) }))}
        />
      )}
    </Dialog>
  );
}

export function ImportDialog() {
  async function run(form: FormData) {
    const typed = textOf(form, "path");
    const { home } = await api.page.folders({ path: "~" });
    const paths = typed ? [typed.replace(/^~(?=\/|$)/, () => home)] : [];
    openDialog(<Imported {...(await api.history.import({ paths }))} />);
  }
  return (
    <Dialog title="Import transcripts" action={{ label: "Import", run }}>
      <p className="text-soft">
        Bridge reads Claude Code's and Codex's transcripts, and its own exports. It adds only what is new, and never
        changes the source.
      </p>
      <Field label="A file or folder on the daemon's machine. Leave it empty for their usual folders">
        <input
          name="path"
          placeholder="~/.claude/projects and ~/.codex/sessions"
          autoComplete="off"
          spellCheck={false}
          className="field"
        />
      </Field>
    </Dialog>
  );
}
