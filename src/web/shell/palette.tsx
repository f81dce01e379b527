import { Command as Chooser } from "cmdk";
import { Search } from "lucide-react";
import { useState } from "react";
import { navigate } from "wouter/use-browser-location";
import { StateIcon } from "../inbox/state-icon.tsx";
import { useSessions } from "../link/queries.ts";
import { openSession, searchPath } from "../state/places.ts";
import { capitalized, modifier } from "../text/format.ts";
import { closeDialog, Dialog, Modal } from "../ui/dialog.tsx";
import { Key } from "../ui/marks.tsx";
import { currentCommands, runCommand } from "./commands.ts";

const group =
  "[&_[cmdk-group-heading]]:px-2 [&_[cmdk-group-heading]]:py-1.5 [&_[cmdk-group-heading]]:text-dim [&_[cmdk-group-heading]]:text-xs";

export function keyLabel(keys: string): string {
  return keys
    .split("+")
    .map((key) => (key === "mod" ? modifier : capitalized(key)))
    .join(" ");
}

export function Palette() {
  const [text, setText] = useState("");
  const words = text.toLowerCase().split(/\s+/);
  const matches = (name: string) => words.every((word) => name.toLowerCase().includes(word));
  const [all, inInbox] = [useSessions(true).data, useSessions().data];
  const sessions = (all ?? inInbox ?? []).filter(({ title, slug }) => matches(`${title} ${slug}`));
  const commands = currentCommands().filter(({ name, keys }) => keys !== "mod+k" && matches(name));
  const choose = (run: () => void) => () => {
    closeDialog();
    run();
  };
  return (
    <Modal label="Command palette">
      <Chooser label="Command palette" shouldFilter={false} loop vimBindings={false}>
        <Chooser.Input
          value={text}
          onValueChange={setText}
          placeholder="Go to a task, or run a command"
          className="h-12 w-full border-b px-4 text-sm outline-none"
        />
        <Chooser.List className="max-h-[min(26rem,60dvh)] scroll-py-1.5 overflow-auto p-1.5">
          {sessions.length > 0 && (
            <Chooser.Group heading="Tasks" className={group}>
              {sessions.slice(0, text ? 8 : 4).map((session) => (
                <Chooser.Item
                  key={session.id}
                  value={session.id}
                  className="option"
                  onSelect={choose(() => openSession(session.id))}
                >
                  <StateIcon session={session} />
                  <span className="flex-1 truncate">{session.title}</span>
                  <span className="text-dim text-xs">{session.archived ? "archived" : session.provider}</span>
                </Chooser.Item>
              ))}
            </Chooser.Group>
          )}
          <Chooser.Group heading="Commands" className={group}>
            {commands.map((command) => (
              <Chooser.Item
                key={command.name}
                value={command.name}
                className="option"
                onSelect={choose(() => runCommand(command))}
              >
                <command.icon className="text-dim" />
                <span className="flex-1 truncate">{command.name}</span>
                {command.keys && <Key>{keyLabel(command.keys)}</Key>}
              </Chooser.Item>
            ))}
            {text.trim() && (
              <Chooser.Item value="search" className="option" onSelect={choose(() => navigate(searchPath(text)))}>
                <Search className="text-dim" />
                <span className="truncate">Search all history for “{text}”</span>
              </Chooser.Item>
            )}
          </Chooser.Group>
        </Chooser.List>
      </Chooser>
    </Modal>
  );
}

export function KeyHelp() {
  return (
    <Dialog title="Keyboard shortcuts">
      <p className="text-dim">These work on this page now. Single keys work outside a text field; Esc leaves one.</p>
      <dl className="grid gap-x-8 gap-y-1.5 sm:grid-cols-2">
        {currentCommands().map(
          ({ name, keys }) =>
            keys && (
              <div key={name} className="flex items-center justify-between gap-2">
                <dt>{name}</dt>
                <dd>
                  <Key>{keyLabel(keys)}</Key>
                </dd>
              </div>
            ),
        )}
      </dl>
    </Dialog>
  );
}
