import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";

type FoldProps = { icon: ReactNode; title: ReactNode; aside?: ReactNode; startsOpen?: boolean; children?: ReactNode };

/** One line that opens to show more. */
export function Fold({ icon, title, aside, startsOpen = false, children }: FoldProps) {
  const [toggled, setToggled] = useState<boolean>();
  const isOpen = toggled ?? startsOpen;
  return (
    <>
      <button
        type="button"
        aria-expanded={isOpen}
        onClick={() => setToggled(!isOpen)}
        className="flex h-7 max-w-full items-center gap-2 rounded text-left text-dim hover:text-ink"
      >
        {icon}
        <span className="truncate">{title}</span>
        {aside}
        <ChevronRight className={`size-3 opacity-60 ${isOpen ? "rotate-90" : ""}`} />
      </button>
      {isOpen && <div className="mb-2 ml-1.5 flex flex-col gap-2 border-l pl-4">{children}</div>}
    </>
  );
}
