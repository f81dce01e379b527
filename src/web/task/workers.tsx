import { BridgeError } from "../../contract/errors.ts";
import { count } from "../../contract/text.ts";
import type { Worker, WorkerState } from "../../contract/workers.ts";
import { api } from "../link/connection.ts";
import { useProviders } from "../link/queries.ts";
import { Button } from "../ui/button.tsx";
import { Dialog, Field, openDialog, textOf } from "../ui/dialog.tsx";
import { Badge, PathList, type Tone } from "../ui/marks.tsx";
import { tell } from "../ui/toasts.tsx";

const tones: Partial<Record<WorkerState, Tone>> = { running: "accent", waiting: "warn", done: "good", failed: "bad" };

export function WorkerBadge({ worker: { state } }: { worker: Worker }) {
  return <Badge tone={tones[state]}>{state}</Badge>;
}

async function offerAdoption({ id: worker, title }: Worker): Promise<void> {
  const { paths } = await api.workers.adopt({ worker, dryRun: true });
  const run = () =>
    api.workers.adopt({ worker }).then((adoption) => tell(`Adopted ${count(adoption.paths.length, "file")}.`));
  openDialog(
    <Dialog title={`Adopt “${title}”?`} action={{ label: "Adopt changes", run }}>
      <p className="text-soft">Its changes go into the task's files, entirely or not at all, and its lease is freed.</p>
      <PathList paths={paths.map((path) => ({ path }))} />
    </Dialog>,
  );
}

export function WorkerActions({ worker }: { worker: Worker }) {
  const isAtWork = ["queued", "running", "waiting"].includes(worker.state);
  const hasResult = worker.state === "done" && worker.holdsLease;
  return (
    <>
      {hasResult && (
        <Button look="primary" onClick={() => offerAdoption(worker)}>
          Adopt…
        </Button>
      )}
      {(isAtWork || hasResult) && (
        <Button
          title="Frees its lease. Its branch and checkout stay"
          onClick={() => api.workers.cancel({ worker: worker.id })}
        >
          {isAtWork ? "Cancel" : "Discard"}
        </Button>
      )}
    </>
  );
}

export function DelegateDialog({ session }: { session: string }) {
  const providers = useProviders().data?.filter(({ ready }) => ready) ?? [];
  async function run(form: FormData) {
    const scope = textOf(form, "scope")
      .split("\n")
      .map((glob) => glob.trim())
      .filter(Boolean);
    const { decision, reason } = await api.workers.delegate({
      session,
      prompt: textOf(form, "prompt"),
      provider: textOf(form, "provider"),
      scope,
    });
    if (decision === "refuse") throw new BridgeError("refused", "Policy refused this worker.", reason);
    tell(decision === "start" ? "The worker has started." : `The worker waits: ${reason}`);
  }
  return (
    <Dialog title="Delegate to a worker" action={{ label: "Delegate", run }}>
      <Field label="What it should do">
        <textarea name="prompt" required className="field field-sizing-content min-h-20" />
      </Field>
      <Field label="Provider">
        <select name="provider" required className="field" defaultValue="">
          <option value="" disabled>
            Choose one
          </option>
          {providers.map(({ name }) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </Field>
      <Field label="Paths that it may change, one glob a line. None makes it read-only">
        <textarea name="scope" placeholder="src/api/**" className="field field-sizing-content font-mono text-xs" />
      </Field>
    </Dialog>
  );
}
