import { api } from "../link/connection.ts";
import { changeView } from "../state/places.ts";
import { Dialog, textOf } from "../ui/dialog.tsx";
import type { EntryOf } from "./rows.ts";

export function ResendDialog({ session, entry }: { session: string; entry: EntryOf<"user.message"> }) {
  async function resend(form: FormData) {
    const attachments = await Promise.all(
      (entry.data.attachments ?? []).map(async ({ name, sha256 }) => ({
        name,
        ...(await api.conversation.attachment({ session, sha256 })),
      })),
    );
    const { head } = await api.conversation.log({ session, limit: 1 });
    await api.conversation.fork({ session, entry: entry.parent });
    changeView({ entry: undefined });
    try {
      await api.turns.send({ session, prompt: textOf(form, "prompt"), attachments, provider: entry.data.provider });
    } catch (error) {
      await api.conversation.fork({ session, entry: head });
      throw error;
    }
  }
  return (
    <Dialog title="Edit and resend" wide action={{ label: "Send on a new branch", run: resend }}>
      <textarea
        name="prompt"
        aria-label="Message"
        required
        defaultValue={entry.text}
        className="field field-sizing-content max-h-80 min-h-24 text-sm"
      />
      <p className="text-dim">What followed this message is kept as its own branch. The files stay as they are now.</p>
    </Dialog>
  );
}
