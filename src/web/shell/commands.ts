import type { LucideIcon } from "lucide-react";
import { useEffect, useId } from "react";
import { report } from "../ui/toasts.tsx";

/** Something that the palette lists. `keys` is a key alone, or one such as "mod+shift+enter". */
export type Command = { name: string; icon: LucideIcon; keys?: string; run(): unknown };

const offered = new Map<string, Command[]>();

export const currentCommands = () => [...offered.values()].flat();

export function runCommand(command: Command): void {
  Promise.resolve(command.run()).catch(report);
}

/** Offers commands for as long as the component is on the page. */
export function useCommands(commands: Command[]): void {
  const owner = useId();
  useEffect(() => void offered.set(owner, commands));
  useEffect(() => () => void offered.delete(owner), [owner]);
}

function onKeyDown(event: KeyboardEvent): void {
  const target = event.target as HTMLElement;
  if (event.defaultPrevented || event.isComposing || event.altKey || !event.key) return;
  if (target.closest("dialog, [role=menu], .xterm")) return;
  const isTyping = target.matches("textarea, select, input:not([type=checkbox], [type=radio])");
  if (isTyping && event.key === "Escape") return target.blur();
  const hasModifier = event.metaKey || event.ctrlKey;
  if (isTyping && !hasModifier) return;
  const pressed = hasModifier ? `mod+${event.shiftKey ? "shift+" : ""}${event.key.toLowerCase()}` : event.key;
  const command = currentCommands().find(({ keys }) => keys === pressed);
  // A held key must not approve the request that follows the one that the user read.
  if (!command || (event.repeat && hasModifier)) return;
  event.preventDefault();
  runCommand(command);
}

export function useKeys(): void {
  useEffect(() => {
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);
}
