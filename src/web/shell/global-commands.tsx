import {
  ArrowDown,
  ArrowUp,
  BellDot,
  ChartColumn,
  Command,
  HardDrive,
  Import,
  Keyboard,
  Moon,
  Plug,
  Search,
  SquarePen,
  Sun,
  SunMoon,
} from "lucide-react";
import { useRoute } from "wouter";
import { navigate } from "wouter/use-browser-location";
import { arrange } from "../inbox/arrange.ts";
import { useSessions } from "../link/queries.ts";
import { ImportDialog } from "../pages/import.tsx";
import { openSession } from "../state/places.ts";
import { theme } from "../state/preferences.ts";
import { openDialog } from "../ui/dialog.tsx";
import { tell } from "../ui/toasts.tsx";
import { useCommands } from "./commands.ts";
import { KeyHelp, Palette } from "./palette.tsx";

export const themes = [
  { value: "system", name: "System theme", icon: SunMoon },
  { value: "light", name: "Light theme", icon: Sun },
  { value: "dark", name: "Dark theme", icon: Moon },
] as const;

export function useGlobalCommands(): void {
  const sessions = useSessions().data ?? [];
  const [, params] = useRoute("/s/:session");

  /** Opens the nearest session, in the inbox's order and wrapping around, that is wanted. */
  function step(direction: 1 | -1, wanted: (group: string) => boolean = () => true): boolean {
    const order = arrange(sessions).flatMap((row) => (row.type === "session" ? row.session : []));
    if (direction === -1) order.reverse();
    const after = order.findIndex(({ id }) => id === params?.session) + 1;
    const next = [...order.slice(after), ...order.slice(0, after)].find(({ group }) => wanted(group));
    if (next) openSession(next.id);
    return next !== undefined;
  }

  useCommands([
    { name: "New task", icon: SquarePen, keys: "c", run: () => navigate("/") },
    {
      name: "Next task that needs me",
      icon: BellDot,
      keys: "n",
      run: () =>
        step(1, (group) => group === "needs_you") ||
        step(1, (group) => group === "review") ||
        tell("Nothing needs you."),
    },
    { name: "Next task", icon: ArrowDown, keys: "j", run: () => step(1) },
    { name: "Previous task", icon: ArrowUp, keys: "k", run: () => step(-1) },
    { name: "Search history", icon: Search, keys: "/", run: () => navigate("/search") },
    { name: "Import transcripts", icon: Import, run: () => openDialog(<ImportDialog />) },
    { name: "Storage", icon: HardDrive, run: () => navigate("/storage") },
    { name: "Usage", icon: ChartColumn, run: () => navigate("/usage") },
    { name: "Providers and rules", icon: Plug, run: () => navigate("/setup") },
    ...themes.map(({ value, name, icon }) => ({ name, icon, run: () => theme.set(value) })),
    { name: "Command palette", icon: Command, keys: "mod+k", run: () => openDialog(<Palette />) },
    { name: "Keyboard shortcuts", icon: Keyboard, keys: "?", run: () => openDialog(<KeyHelp />) },
  ]);
}
