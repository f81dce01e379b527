import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Command as Chooser } from "cmdk";
import { ChevronDown, Folder, FolderGit2, History } from "lucide-react";
import { useEffect, useState } from "react";
import { queries, useSessions } from "../link/queries.ts";
import { baseName } from "../text/format.ts";
import { Button } from "../ui/button.tsx";
import { closeDialog, Modal, openDialog } from "../ui/dialog.tsx";

const maxRecent = 5;

function RepositoryPicker({ onChoose }: { onChoose(path: string): void }) {
  const [typed, setTyped] = useState("");
  const { data, isPlaceholderData } = useQuery(
    queries.page.folders.queryOptions({ input: { path: typed }, placeholderData: keepPreviousData }),
  );
  const used = new Set(useSessions(true).data?.flatMap(({ folder, parent }) => (folder && !parent ? folder : [])));
  const recent = [...used].filter((path) => path.toLowerCase().includes(typed.toLowerCase())).slice(0, maxRecent);
  const short = (path: string) =>
    data && `${path}/`.startsWith(`${data.home}/`) ? `~${path.slice(data.home.length)}` : path;
  const exact = typed && !isPlaceholderData ? data?.exact : undefined;
  const folders = data?.folders.filter(({ path }) => path !== exact?.path && !recent.includes(path)) ?? [];
  // The list changes after the typing does, and Enter should take what is then at its top.
  const first = exact ? `use ${exact.path}` : (recent[0] ?? folders[0]?.path ?? "");
  const [highlighted, setHighlighted] = useState(first);
  useEffect(() => setHighlighted(first), [first]);
  const choose = (path: string) => () => {
    closeDialog();
    onChoose(path);
  };
  return (
    <Modal label="Choose a repository">
      <Chooser
        label="Path of a repository"
        shouldFilter={false}
        loop
        value={highlighted}
        onValueChange={setHighlighted}
      >
        <Chooser.Input
          value={typed}
          onValueChange={setTyped}
          spellCheck={false}
          placeholder="Type the path of a repository, such as ~/code/app"
          className="h-12 w-full border-b px-4 text-sm outline-none"
        />
        <Chooser.List className="max-h-80 overflow-auto p-1.5">
          {exact && (
            <Chooser.Item value={`use ${exact.path}`} className="option" onSelect={choose(exact.path)}>
              {exact.isRepository ? <FolderGit2 className="text-accent" /> : <Folder className="text-dim" />}
              <span className="truncate">Use {short(exact.path)}</span>
            </Chooser.Item>
          )}
          {recent
            .filter((path) => path !== exact?.path)
            .map((path) => (
              <Chooser.Item key={path} value={path} className="option" onSelect={choose(path)}>
                <History className="text-dim" />
                <span className="truncate">{short(path)}</span>
              </Chooser.Item>
            ))}
          {folders.map(({ path, isRepository }) => (
            <Chooser.Item
              key={path}
              value={path}
              className="option"
              onSelect={isRepository ? choose(path) : () => setTyped(`${short(path)}/`)}
            >
              {isRepository ? <FolderGit2 className="text-accent" /> : <Folder className="text-dim" />}
              <span className="flex-1 truncate">{short(path)}</span>
              {isRepository && <span className="text-dim text-xs">repository</span>}
            </Chooser.Item>
          ))}
          <Chooser.Empty className="p-2 text-dim">{data && "There is no such folder."}</Chooser.Empty>
        </Chooser.List>
      </Chooser>
    </Modal>
  );
}

export function RepositoryButton({
  path,
  placeholder,
  onChoose,
}: {
  path?: string;
  placeholder: string;
  onChoose(path: string): void;
}) {
  return (
    <Button
      look={path ? "quiet" : "plain"}
      icon={FolderGit2}
      title={path}
      onClick={() => openDialog(<RepositoryPicker onChoose={onChoose} />)}
    >
      <span className="max-w-52 truncate">{path ? baseName(path) : placeholder}</span>
      <ChevronDown className="size-3 opacity-70" />
    </Button>
  );
}
