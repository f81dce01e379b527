import {
  Archive,
  Bot,
  CircleSlash,
  Copy,
  Download,
  Ellipsis,
  FoldVertical,
  Pencil,
  Rewind,
  ShieldCheck,
  Square,
  Trash2,
  Undo2,
} from "lucide-react";
import type { Status } from "../../contract/sessions.ts";
import { api } from "../link/connection.ts";
import { offerTrust } from "../pages/trust.tsx";
import { type Command, useCommands } from "../shell/commands.ts";
import { DelegateDialog } from "../task/workers.tsx";
import { openDialog } from "../ui/dialog.tsx";
import { Menu, MenuItem, MenuSeparator } from "../ui/menu.tsx";
import { tell } from "../ui/toasts.tsx";
import { archive, exportSession, offerForget, offerRestore, RenameDialog } from "./actions.tsx";
import { isInTurn } from "./context.ts";

function commandGroups(status: Status): Command[][] {
  const { session, worktree } = status;
  const halt = async (how: "stop" | "end") => {
    const { notices } = await api.sessions[how]({ session });
    tell(how === "end" ? "The session is ended. A message revives it." : "Stopped.", notices);
  };
  const conversation: Command[] = isInTurn(status)
    ? [{ name: "Stop the turn", icon: Square, keys: "mod+.", run: () => halt("stop") }]
    : [
        { name: "Rewind one turn", icon: Rewind, run: () => api.conversation.rewind({ session }) },
        { name: "Compact the conversation", icon: FoldVertical, run: () => api.turns.compact({ session }) },
      ];
  const files: Command[] = worktree
    ? [
        { name: "Delegate to a worker…", icon: Bot, run: () => openDialog(<DelegateDialog session={session} />) },
        { name: "Undo the last restore…", icon: Undo2, run: () => offerRestore(session) },
        { name: "Trust the repository's commands…", icon: ShieldCheck, run: () => offerTrust(worktree.path) },
        { name: "Copy the worktree's path", icon: Copy, run: () => navigator.clipboard.writeText(worktree.path) },
      ]
    : [];
  return [
    [
      { name: "Rename…", icon: Pencil, run: () => openDialog(<RenameDialog status={status} />) },
      ...conversation,
      ...files,
    ],
    [
      { name: "Export as Markdown", icon: Download, run: () => exportSession(status, "md") },
      { name: "Export as JSONL", icon: Download, run: () => exportSession(status, "jsonl") },
    ],
    [
      { name: "End the session", icon: CircleSlash, run: () => halt("end") },
      { name: "Archive", icon: Archive, run: () => archive(session) },
      { name: "Forget…", icon: Trash2, run: () => offerForget(session) },
    ],
  ];
}

export function SessionMenu({ status }: { status?: Status }) {
  const groups = status ? commandGroups(status) : [];
  useCommands(groups.flat());
  return (
    <Menu icon={Ellipsis} label="Task actions" disabled={!status}>
      {groups.map((commands, index) => (
        <div key={commands[0]?.name}>
          {index > 0 && <MenuSeparator />}
          {commands.map(({ name, icon, run }) => (
            <MenuItem key={name} icon={icon} onSelect={run}>
              {name}
            </MenuItem>
          ))}
        </div>
      ))}
    </Menu>
  );
}
