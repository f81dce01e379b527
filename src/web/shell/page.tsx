import { PanelLeft } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import { useWaitingCount } from "../link/queries.ts";
import { Store } from "../state/store.ts";
import { Button } from "../ui/button.tsx";
import { Badge } from "../ui/marks.tsx";

/** On a narrow screen the sidebar is a drawer. */
export const isDrawerOpen = new Store(false);
export const pageTitle = new Store("");

function DrawerButton() {
  const waiting = useWaitingCount();
  return (
    <Button
      look="quiet"
      icon={PanelLeft}
      label={waiting > 0 ? `Show tasks: ${waiting} waiting` : "Show tasks"}
      className="md:hidden"
      onClick={() => isDrawerOpen.set(true)}
    >
      {waiting > 0 && <Badge tone="warn">{waiting}</Badge>}
    </Button>
  );
}

export function Header({ title, detail, children }: { title: string; detail?: ReactNode; children?: ReactNode }) {
  useEffect(() => pageTitle.set(title), [title]);
  return (
    <header className="flex min-h-11 shrink-0 flex-wrap items-center gap-x-2 border-b px-2 md:pl-4">
      <DrawerButton />
      <div className="flex h-11 min-w-0 flex-1 basis-24 items-center gap-2.5">
        <h1 className="truncate font-medium">{title}</h1>
        {detail}
      </div>
      {children}
    </header>
  );
}

export function Page({ title, actions, children }: { title: string; actions?: ReactNode; children: ReactNode }) {
  return (
    <>
      <Header title={title}>{actions}</Header>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls */}
      <div tabIndex={0} className="flex min-h-0 flex-1 flex-col overflow-auto outline-none">
        <div className="mx-auto flex w-full max-w-5xl flex-1 flex-col gap-8 p-4 sm:p-8">{children}</div>
      </div>
    </>
  );
}

type SectionProps = { title: string; about?: string; actions?: ReactNode; children: ReactNode };

export function Section({ title, about, actions, children }: SectionProps) {
  return (
    <section aria-label={title} className="min-w-0">
      <div className="mb-3 flex flex-wrap items-end gap-2">
        <div className="min-w-0 flex-1 basis-60">
          <h2 className="font-semibold text-sm">{title}</h2>
          {about && <p className="text-dim">{about}</p>}
        </div>
        {actions}
      </div>
      <div className="overflow-x-auto rounded-lg border">{children}</div>
    </section>
  );
}
