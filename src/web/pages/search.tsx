import { keepPreviousData, useInfiniteQuery } from "@tanstack/react-query";
import { Import, Search as SearchIcon, SearchX } from "lucide-react";
import { useEffect, useState } from "react";
import { Link, useSearch } from "wouter";
import type { Hit } from "../../contract/history.ts";
import { api } from "../link/connection.ts";
import { queries, useSessions } from "../link/queries.ts";
import { Page } from "../shell/page.tsx";
import { changeQuery, sessionPath } from "../state/places.ts";
import { baseName, capitalized } from "../text/format.ts";
import { Button } from "../ui/button.tsx";
import { openDialog } from "../ui/dialog.tsx";
import { Ago, Badge } from "../ui/marks.tsx";
import { Menu, MenuItem } from "../ui/menu.tsx";
import { Empty, Failed } from "../ui/states.tsx";
import { ImportDialog } from "./import.tsx";

const typingPauseMs = 120;

const speakers: Record<string, string> = {
  "user.message": "You",
  "assistant.message": "Agent",
  "assistant.thought": "Thought",
};

function Result({ session, entry, title, provider, kind, createdAt, active, snippet, marks }: Hit) {
  const pieces = marks.flatMap(([start, end], index) => [
    snippet.slice(marks[index - 1]?.[1] ?? 0, start),
    <mark key={start}>{snippet.slice(start, end)}</mark>,
  ]);
  return (
    <li>
      <Link to={sessionPath(session, { entry })} className="block rounded-lg px-3 py-2.5 hover:bg-wash">
        <span className="flex items-center gap-2">
          <span className="truncate font-medium">{title}</span>
          {!active && <Badge>other branch</Badge>}
          <span className="flex-1 whitespace-nowrap text-dim text-xs">
            {speakers[kind] ?? capitalized(kind.replace(".", " "))} · {provider}
          </span>
          <Ago time={createdAt} />
        </span>
        <span className="wrap-anywhere mt-0.5 line-clamp-2 text-soft">
          {pieces}
          {snippet.slice(marks.at(-1)?.[1] ?? 0)}
        </span>
      </Link>
    </li>
  );
}

type FilterProps = { name: string; any: string; value?: string; choices: (readonly [value: string, label: string])[] };

function Filter({ name, any, value, choices }: FilterProps) {
  const labels = new Map(choices);
  return (
    <Menu text={value ? (labels.get(value) ?? value) : any}>
      <MenuItem checked={!value} onSelect={() => changeQuery({ [name]: undefined })}>
        {any}
      </MenuItem>
      {[...labels].slice(0, 100).map(([choice, label]) => (
        <MenuItem key={choice} checked={choice === value} onSelect={() => changeQuery({ [name]: choice })}>
          {label}
        </MenuItem>
      ))}
    </Menu>
  );
}

export default function Search() {
  useSearch();
  const { text = "", session, repo, provider, since, until } = Object.fromEntries(new URLSearchParams(location.search));
  const [typed, setTyped] = useState(text);
  useEffect(() => setTyped((now) => (document.activeElement?.matches("[type=search]") ? now : text)), [text]);
  useEffect(() => {
    const timer = setTimeout(() => changeQuery({ text: typed }), typingPauseMs);
    return () => clearTimeout(timer);
  }, [typed]);
  const sessions = useSessions(true).data ?? [];
  const hasWords = text.trim() !== "";
  const input = { text, session, repo, provider, since, until };
  const search = useInfiniteQuery({
    queryKey: queries.history.search.key({ input }),
    queryFn: ({ pageParam, signal }) => api.history.search({ ...input, before: pageParam }, { signal }),
    initialPageParam: undefined as number | undefined,
    getNextPageParam: (page) => page.next,
    enabled: hasWords,
    placeholderData: keepPreviousData,
  });
  const hits = hasWords ? search.data?.pages.flatMap((page) => page.hits) : undefined;
  return (
    <Page
      title="Search"
      actions={
        <Button look="quiet" icon={Import} onClick={() => openDialog(<ImportDialog />)}>
          Import
        </Button>
      }
    >
      <div className="mx-auto flex w-full max-w-3xl flex-col gap-2">
        <label className="flex h-10 items-center gap-2.5 rounded-lg border border-edge bg-raised px-3 focus-within:border-accent/60">
          <SearchIcon className="text-dim" />
          <input
            // biome-ignore lint/a11y/noAutofocus: typing is all that this page is for
            autoFocus
            type="search"
            aria-label="Search all history"
            placeholder="Search every conversation"
            maxLength={1000}
            value={typed}
            onChange={(event) => setTyped(event.target.value)}
            className="min-w-0 flex-1 text-sm outline-none"
          />
        </label>
        <div className="flex flex-wrap items-center gap-x-1">
          <Filter
            name="repo"
            any="Any repository"
            value={repo}
            choices={sessions.flatMap(({ folder }) => (folder ? [[folder, baseName(folder)] as const] : []))}
          />
          <Filter
            name="provider"
            any="Any provider"
            value={provider}
            choices={sessions.map(({ provider }) => [provider, provider])}
          />
          <Filter
            name="session"
            any="Any task"
            value={session}
            choices={sessions.map(({ id, title }) => [id, title])}
          />
          {Object.entries({ since, until }).map(([name, value]) => (
            <label key={name} className="flex h-7 items-center gap-1.5 px-2.5 text-dim text-xs">
              <span className="font-medium text-soft capitalize">{name}</span>
              <input
                type="date"
                defaultValue={value}
                onChange={(event) => changeQuery({ [name]: event.target.value })}
              />
            </label>
          ))}
        </div>
        {search.error && <Failed error={search.error} />}
        {!hasWords && (
          <Empty icon={SearchIcon} title="Search all history">
            Messages, commands and their output, on every branch. What you type is text, not query syntax.
          </Empty>
        )}
        {hits?.length === 0 && <Empty icon={SearchX} title="Nothing holds all of those words" />}
        <ul aria-label="Results">
          {hits?.map((hit) => (
            <Result key={hit.entry} {...hit} />
          ))}
        </ul>
        {hasWords && search.hasNextPage && (
          <Button className="self-center" onClick={() => search.fetchNextPage()}>
            Show more
          </Button>
        )}
      </div>
    </Page>
  );
}
