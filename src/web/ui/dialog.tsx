import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { progress } from "../link/live.ts";
import { problemOf } from "../link/problem.ts";
import { Store, useStore } from "../state/store.ts";
import { Button } from "./button.tsx";
import { Alert, Boundary, Progress } from "./states.tsx";

const shown = new Store<{ content: ReactNode; key: number } | null>(null);
let lastKey = 0;

export const openDialog = (content: ReactNode) => shown.set({ content, key: ++lastKey });
export const closeDialog = () => shown.set(null);

export function DialogHost() {
  const dialog = useStore(shown);
  return dialog && <Boundary key={dialog.key}>{dialog.content}</Boundary>;
}

/** Closing the element, rather than only removing it, gives the focus back. */
function showModal(dialog: HTMLDialogElement) {
  dialog.showModal();
  // Left to itself the browser would take the first thing that can be focused, which may be a list that scrolls.
  dialog.querySelector<HTMLElement>("input, textarea, select, [data-dismiss]")?.focus();
  return () => dialog.close();
}

export function Modal({ label, wide, children }: { label: string; wide?: boolean; children: ReactNode }) {
  return (
    <dialog
      ref={showModal}
      aria-label={label}
      onCancel={closeDialog}
      onMouseDown={(event) => event.target === event.currentTarget && closeDialog()}
      className={`mx-auto mt-[12vh] max-h-[80dvh] max-w-[calc(100vw-1.5rem)] rounded-xl border border-edge bg-raised text-ink shadow-float backdrop:bg-[#0006] ${wide ? "w-184" : "w-136"}`}
    >
      {children}
    </dialog>
  );
}

type DialogProps = {
  title: string;
  children: ReactNode;
  wide?: boolean;
  /** Without one, the dialog only informs. It closes when `run` succeeds, and shows why if that fails. */
  action?: { label: string; danger?: boolean; disabled?: boolean; run(form: FormData): Promise<unknown> };
};

export function Dialog({ title, children, action, wide }: DialogProps) {
  const running = useMutation({
    networkMode: "always",
    async mutationFn(form: FormData) {
      const own = shown.get();
      progress.set("");
      await action?.run(form);
      if (shown.get() === own) closeDialog();
    },
  });
  return (
    <Modal label={title} wide={wide}>
      <form
        className="flex flex-col gap-3 p-5"
        onSubmit={(event) => {
          event.preventDefault();
          if (!running.isPending && !action?.disabled) running.mutate(new FormData(event.currentTarget));
        }}
        onKeyDown={(event) =>
          event.key === "Enter" && (event.metaKey || event.ctrlKey) && event.currentTarget.requestSubmit()
        }
      >
        <h2 className="wrap-anywhere font-semibold text-[15px]">{title}</h2>
        {children}
        {running.error && <Alert {...problemOf(running.error)} />}
        <div className="mt-1 flex items-center justify-end gap-2">
          {running.isPending && <Progress />}
          <Button data-dismiss onClick={closeDialog}>
            {action ? "Cancel" : "Close"}
          </Button>
          {action && (
            <Button
              type="submit"
              look={action.danger ? "danger" : "primary"}
              busy={running.isPending}
              disabled={action.disabled}
            >
              {action.label}
            </Button>
          )}
        </div>
      </form>
    </Modal>
  );
}

export function Field({ label, children }: { label: string; children: ReactNode }) {
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: the control is the child
    <label className="flex min-w-0 flex-col gap-1">
      <span className="font-medium text-soft text-xs">{label}</span>
      {children}
    </label>
  );
}

export const textOf = (form: FormData, name: string) => String(form.get(name) ?? "").trim();
