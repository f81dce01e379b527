import {
  Archive,
  Bell,
  ChartColumn,
  Command,
  HardDrive,
  Import,
  Keyboard,
  type LucideIcon,
  Plug,
  Search,
  Settings2,
  SquarePen,
} from "lucide-react";
import { useEffect, useState } from "react";
import { Link, useLocation } from "wouter";
import { navigate } from "wouter/use-browser-location";
import icon from "../icon.svg";
import { toggleNotifications } from "../inbox/attention.ts";
import { Inbox } from "../inbox/inbox.tsx";
import { ImportDialog } from "../pages/import.tsx";
import { theme, wantsNotifications } from "../state/preferences.ts";
import { useStore } from "../state/store.ts";
import { modifier } from "../text/format.ts";
import { Button } from "../ui/button.tsx";
import { openDialog } from "../ui/dialog.tsx";
import { Key } from "../ui/marks.tsx";
import { Menu, MenuItem, MenuSeparator } from "../ui/menu.tsx";
import { themes } from "./global-commands.tsx";
import { isDrawerOpen } from "./page.tsx";
import { KeyHelp, Palette } from "./palette.tsx";

function Place({ to, icon: Icon, name, keys }: { to: string; icon: LucideIcon; name: string; keys?: string }) {
  const [path] = useLocation();
  return (
    <Link
      to={to}
      aria-current={path === to ? "page" : undefined}
      onClick={() => isDrawerOpen.set(false)}
      className="flex h-7.5 items-center gap-2 rounded-md px-2 font-medium text-soft hover:bg-wash aria-[current]:bg-press aria-[current]:text-ink"
    >
      <Icon />
      <span className="flex-1">{name}</span>
      {keys && <Key>{keys}</Key>}
    </Link>
  );
}

function Preferences({ showsAll, setShowsAll }: { showsAll: boolean; setShowsAll(all: boolean): void }) {
  const chosen = useStore(theme);
  const notifies = useStore(wantsNotifications);
  return (
    <Menu icon={Settings2} label="Settings" className="ml-auto">
      <MenuItem icon={Plug} onSelect={() => navigate("/setup")}>
        Providers and rules
      </MenuItem>
      <MenuItem icon={Import} onSelect={() => openDialog(<ImportDialog />)}>
        Import transcripts
      </MenuItem>
      <MenuItem icon={Keyboard} onSelect={() => openDialog(<KeyHelp />)}>
        Keyboard shortcuts
      </MenuItem>
      <MenuSeparator />
      <MenuItem icon={Bell} checked={notifies} onSelect={toggleNotifications}>
        Browser notifications
      </MenuItem>
      <MenuItem icon={Archive} checked={showsAll} onSelect={() => setShowsAll(!showsAll)}>
        Show archived tasks
      </MenuItem>
      <MenuSeparator />
      {themes.map(({ value, name, icon }) => (
        <MenuItem key={value} icon={icon} checked={value === chosen} onSelect={() => theme.set(value)}>
          {name}
        </MenuItem>
      ))}
    </Menu>
  );
}

export function Sidebar() {
  const isOpen = useStore(isDrawerOpen);
  const [showsAll, setShowsAll] = useState(false);
  const [path] = useLocation();
  useEffect(() => void (path && isDrawerOpen.set(false)), [path]);
  return (
    <>
      {isOpen && (
        <button
          type="button"
          aria-label="Hide tasks"
          className="fixed inset-0 z-20 bg-[#0006] md:hidden"
          onClick={() => isDrawerOpen.set(false)}
        />
      )}
      <nav
        aria-label="Bridge"
        className={`w-72 shrink-0 flex-col border-r bg-side md:flex ${isOpen ? "flex max-md:fixed max-md:inset-y-0 max-md:z-30 max-md:w-80" : "hidden"}`}
      >
        <div className="flex h-11 shrink-0 items-center gap-2 pr-2 pl-3.5">
          <img src={icon} alt="" className="size-4.5" />
          <span className="flex-1 font-semibold">Bridge</span>
          <Button
            look="quiet"
            icon={Command}
            label={`Command palette (${modifier} K)`}
            onClick={() => openDialog(<Palette />)}
          />
        </div>
        <div className="px-2">
          <Place to="/" icon={SquarePen} name="New task" keys="C" />
          <Place to="/search" icon={Search} name="Search" keys="/" />
        </div>
        <Inbox all={showsAll} />
        <div className="flex items-center gap-0.5 border-t p-2">
          <Place to="/storage" icon={HardDrive} name="Storage" />
          <Place to="/usage" icon={ChartColumn} name="Usage" />
          <Preferences showsAll={showsAll} setShowsAll={setShowsAll} />
        </div>
      </nav>
    </>
  );
}
