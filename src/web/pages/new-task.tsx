import { useQuery } from "@tanstack/react-query";
import { GitBranch, ShieldAlert } from "lucide-react";
import { useState } from "react";
import type { Permissions } from "../../contract/agents.ts";
import { Composer, type Written } from "../composer/composer.tsx";
import { ModelMenu, PermissionsMenu, PlanToggle, ProviderMenu } from "../composer/controls.tsx";
import { api } from "../link/connection.ts";
import { problemOf } from "../link/problem.ts";
import { queries, useProviders, useSessions } from "../link/queries.ts";
import { Page, Section } from "../shell/page.tsx";
import { openSession } from "../state/places.ts";
import { lastRepository } from "../state/preferences.ts";
import { saved, useStore } from "../state/store.ts";
import { Button } from "../ui/button.tsx";
import { openDialog } from "../ui/dialog.tsx";
import { Menu, MenuItem } from "../ui/menu.tsx";
import { Alert } from "../ui/states.tsx";
import { tell } from "../ui/toasts.tsx";
import { ImportDialog } from "./import.tsx";
import { ProviderList } from "./providers.tsx";
import { RepositoryButton } from "./repository.tsx";
import { offerTrust } from "./trust.tsx";

const lastAgent = saved("provider", "");

type Options = {
  providers?: string[];
  model?: string;
  permissions?: Permissions;
  plan?: boolean;
  here?: boolean;
  base?: string;
};

function RepositoryState({ repo, here }: { repo: string; here?: boolean }) {
  const { data, error } = useQuery(queries.files.trust.queryOptions({ input: { repo } }));
  const problem = error && problemOf(error);
  if (problem)
    return here && problem.code === "not_a_repository" ? null : (
      <Alert message={problem.message} hint="Choose another folder." />
    );
  if (!data?.commands.some(({ trusted }) => !trusted)) return null;
  return (
    <div className="flex items-center gap-2 pl-2.5 text-dim text-xs">
      <ShieldAlert className="text-warn" />
      <span className="flex-1">This repository's commands do not run until you trust them.</span>
      <Button onClick={() => offerTrust(repo)}>Read them</Button>
    </div>
  );
}

export function NewTask() {
  const [chosenRepo, agent] = [useStore(lastRepository), useStore(lastAgent)];
  const sessions = useSessions().data;
  const repo = chosenRepo || sessions?.find(({ worktree, parent }) => worktree && !parent)?.folder || "";
  const [options, setOptions] = useState<Options>({});
  const change = (changes: Options) => setOptions({ ...options, ...changes });
  const defaults = useQuery(queries.page.defaults.queryOptions({ input: {} })).data;
  // The shell is never chosen for the user: prose must not be run as a command.
  const agents = useProviders().data?.filter(({ name, ready }) => ready && name !== "shell");
  const usual = agents?.find(({ name }) => name === agent) ?? agents?.find(({ isDefault }) => isDefault) ?? agents?.[0];
  const providers = options.providers ?? (usual ? [usual.name] : []);
  const [provider] = providers;
  const isFirstRun = sessions?.length === 0;

  async function start({ prompt, attachments }: Written) {
    const base = (!options.here && options.base?.trim()) || undefined;
    const { turns, notices } = await api.turns.run({ ...options, prompt, attachments, providers, repo, base });
    if (provider && provider !== "shell") lastAgent.set(provider);
    if (notices.length > 0) tell("The task has started.", notices);
    if (turns[0] && location.pathname === "/") openSession(turns[0].session);
  }

  const controls = (
    <>
      <ProviderMenu
        chosen={providers}
        onChoose={(name) => change({ providers: [name], model: undefined, plan: undefined })}
        onAdd={(name) => change({ providers: [...providers, name], model: undefined })}
      />
      {provider && provider !== "shell" && (
        <>
          {providers.length === 1 && (
            <ModelMenu provider={provider} model={options.model} onChoose={(model) => change({ model })} />
          )}
          {defaults && (
            <PermissionsMenu
              chosen={options.permissions ?? defaults.permissions}
              onChoose={(permissions) => change({ permissions })}
            />
          )}
          <PlanToggle isOn={options.plan ?? false} onChoose={(plan) => change({ plan })} />
        </>
      )}
    </>
  );
  const missing = !repo
    ? "Choose a repository first"
    : agents && !provider
      ? "Get a provider ready first, below"
      : undefined;
  return (
    <Page title="New task">
      <div className={`mx-auto flex w-full max-w-2xl flex-col gap-2 ${isFirstRun ? "" : "sm:mt-[16vh]"}`}>
        <h2 className="font-semibold text-xl tracking-tight">
          {isFirstRun ? "Welcome to Bridge" : "What should an agent do?"}
        </h2>
        {isFirstRun && (
          <p className="text-dim text-sm">
            Pick a repository, get a provider ready, and describe a task. Each task has its own branch and worktree, so
            your checkout stays as it is.
          </p>
        )}
        <div className="mt-2 flex flex-wrap items-center gap-1">
          <RepositoryButton
            path={repo}
            placeholder="Choose a repository"
            onChoose={(path) => lastRepository.set(path)}
          />
          <Menu icon={GitBranch} text={options.here ? "In the folder itself" : "New worktree"}>
            <MenuItem
              checked={!options.here}
              detail="A branch and a checkout of its own"
              onSelect={() => change({ here: undefined })}
            >
              New worktree
            </MenuItem>
            <MenuItem
              checked={!!options.here}
              detail="The agent edits your own files"
              onSelect={() => change({ here: true })}
            >
              In the folder itself
            </MenuItem>
          </Menu>
          {!options.here && (
            <input
              aria-label="Base branch or commit"
              placeholder="from the usual base"
              spellCheck={false}
              value={options.base ?? ""}
              onChange={(event) => change({ base: event.target.value })}
              className="h-7 w-36 rounded-md px-2 text-xs hover:bg-press"
            />
          )}
        </div>
        <Composer
          repo={repo || undefined}
          provider={provider}
          placeholder={missing ?? (provider === "shell" ? "A command to run" : "Describe the task. @ names a file")}
          sendLabel="Start task"
          disabled={!repo || !provider}
          controls={controls}
          onSend={start}
        />
        {repo && <RepositoryState repo={repo} here={options.here} />}
        {(isFirstRun || agents?.length === 0) && (
          <div className="mt-6 flex flex-col gap-4">
            <Section
              title="Providers"
              about="The programs that do the thinking. They use your own accounts and settings."
            >
              <ProviderList />
            </Section>
            <div className="flex items-center justify-between gap-3 text-dim">
              Your Claude Code and Codex history can be searched and continued here.
              <Button onClick={() => openDialog(<ImportDialog />)}>Import…</Button>
            </div>
          </div>
        )}
      </div>
    </Page>
  );
}
