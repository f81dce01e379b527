import { CircleAlert, CircleCheck, X } from "lucide-react";
import { type Problem, problemOf } from "../link/problem.ts";
import { Store, useStore } from "../state/store.ts";
import { Sentence } from "./sentence.tsx";

type Toast = Problem & { id: number; failed?: boolean };

const toasts = new Store<Toast[]>([]);
const maxShown = 3;
let lastId = 0;

const dismiss = (id: number) => toasts.update((shown) => shown.filter((toast) => toast.id !== id));

function show(toast: Omit<Toast, "id">): void {
  const id = ++lastId;
  toasts.update((shown) =>
    [...shown.filter((old) => old.message !== toast.message), { ...toast, id }].slice(-maxShown),
  );
  setTimeout(() => dismiss(id), toast.failed || toast.hint ? 15_000 : 4000);
}

export function tell(message: string, notices: string[] = []): void {
  show({ message, hint: notices.join("\n") });
}

export function report(error: unknown): void {
  show({ ...problemOf(error), failed: true });
}

export function Toasts() {
  return (
    <div
      aria-live="polite"
      className="fixed left-3 z-50 max-md:top-24 md:bottom-14 flex w-88 max-w-[calc(100vw-1.5rem)] flex-col gap-2"
    >
      {useStore(toasts).map(({ id, message, hint, failed }) => (
        <div key={id} className="flex gap-2.5 rounded-lg border border-edge bg-raised p-3 shadow-float">
          {failed ? <CircleAlert className="mt-0.75 text-bad" /> : <CircleCheck className="mt-0.75 text-good" />}
          <div className="max-h-60 min-w-0 flex-1 overflow-auto">
            <Sentence text={message} />
            {hint && <Sentence text={hint} className="text-dim" />}
          </div>
          <button type="button" aria-label="Dismiss" className="-m-1 h-fit p-1.5 text-dim" onClick={() => dismiss(id)}>
            <X />
          </button>
        </div>
      ))}
    </div>
  );
}
