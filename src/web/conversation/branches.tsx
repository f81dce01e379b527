import { GitFork } from "lucide-react";
import type { Branch } from "../../contract/sessions.ts";
import { count } from "../../contract/text.ts";
import { forkTo } from "../session/actions.tsx";
import { useSession } from "../session/context.ts";
import { Menu, MenuItem } from "../ui/menu.tsx";

/** Where a branch ends, taking the newest way at each later fork. */
function tipOf(branch: Branch, all: Branch[]): Branch {
  const next = all.findLast(({ parent }) => parent === branch.last);
  return next ? tipOf(next, all) : branch;
}

function Choices({ branches, all = [], current }: { branches: Branch[]; all?: Branch[]; current?: string }) {
  const { id } = useSession();
  return branches.map((branch) => (
    <MenuItem
      key={branch.first}
      checked={branch.first === current}
      detail={count(branch.entries, "entry", "entries")}
      onSelect={() => branch.first === current || forkTo(id, tipOf(branch, all).last)}
    >
      {branch.label}
    </MenuItem>
  ));
}

/** Shown above an entry that has siblings. */
export function BranchSwitch({ entry, siblings = [], all }: { entry: string; siblings?: Branch[]; all?: Branch[] }) {
  const place = siblings.findIndex(({ first }) => first === entry);
  if (siblings.length < 2 || place < 0) return null;
  return (
    <div className="flex items-center gap-2 pt-2">
      <Menu icon={GitFork} text={`Branch ${place + 1} of ${siblings.length}`} className="-ml-2.5">
        <Choices branches={siblings} all={all} current={entry} />
      </Menu>
      <hr className="flex-1 border-edge border-dashed" />
    </div>
  );
}

/** Shown at the end of a conversation that was forked, until a message starts the new branch. */
export function BranchesAhead({ ahead, all }: { ahead?: Branch[]; all?: Branch[] }) {
  if (!ahead || ahead.some(({ active }) => active)) return null;
  return (
    <div className="mt-3 flex flex-wrap items-center gap-x-2 rounded-lg border border-edge border-dashed py-1.5 pr-1.5 pl-3">
      <GitFork className="text-accent" />
      <p className="flex-1 basis-48 text-soft">
        Forked here. Your next message starts a new branch. Forking changed no file.
      </p>
      <Menu text={`${count(ahead.length, "branch", "branches")} kept`}>
        <Choices branches={ahead} all={all} />
      </Menu>
    </div>
  );
}
