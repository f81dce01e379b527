import { useMutation } from "@tanstack/react-query";
import { CircleCheck, CircleDashed } from "lucide-react";
import type { ProviderState } from "../../contract/providers.ts";
import { api } from "../link/connection.ts";
import { progress } from "../link/live.ts";
import { problemOf } from "../link/problem.ts";
import { queries, queryClient, useProviders } from "../link/queries.ts";
import { Button } from "../ui/button.tsx";
import { Dialog, openDialog } from "../ui/dialog.tsx";
import { Badge } from "../ui/marks.tsx";
import { onDemand } from "../ui/on-demand.tsx";
import { Sentence } from "../ui/sentence.tsx";
import { Alert, Loaded, Progress } from "../ui/states.tsx";

const Terminal = onDemand(() => import("../terminal/terminal.tsx"));

const reread = () => queryClient.invalidateQueries({ queryKey: queries.providers.key() });

function signIn(name: string): void {
  openDialog(
    <Dialog wide title={`Sign in to ${name}`} action={{ label: "Done", run: reread }}>
      <div className="flex h-96 overflow-hidden rounded-lg border *:min-w-0">
        <Terminal subject={{ login: name }} title={"The provider's own sign-in"} />
      </div>
    </Dialog>,
  );
}

function Provider({ name, ready, reason, installable, canSignIn, isDefault }: ProviderState) {
  const install = useMutation({
    networkMode: "always",
    onMutate: () => progress.set(""),
    mutationFn: () => api.providers.install({ name }).then(reread),
  });
  return (
    <li className="flex min-h-12 flex-wrap items-center gap-2.5 px-3 py-2">
      {ready ? <CircleCheck className="text-good" /> : <CircleDashed className="text-dim" />}
      <div className="min-w-0 flex-1">
        <div className="flex items-center gap-2 font-medium">
          {name} {isDefault && <Badge>default</Badge>}
        </div>
        {install.isPending ? (
          <Progress />
        ) : (
          <Sentence
            className="text-dim text-xs"
            text={
              installable
                ? "Not installed"
                : (reason ?? (name === "shell" ? "Runs each message as a command, and needs no account" : "Installed"))
            }
          />
        )}
      </div>
      {installable && (
        <Button aria-label={`Install ${name}`} busy={install.isPending} onClick={() => install.mutate()}>
          Install
        </Button>
      )}
      {canSignIn && (
        <Button aria-label={`Sign in to ${name}`} onClick={() => signIn(name)}>
          Sign in
        </Button>
      )}
      {install.error && (
        <div className="w-full">
          <Alert {...problemOf(install.error)} />
        </div>
      )}
    </li>
  );
}

export function ProviderList() {
  return (
    <Loaded query={useProviders()}>
      {(providers) => (
        <ul className="divide-y">
          {providers.map((provider) => (
            <Provider key={provider.name} {...provider} />
          ))}
        </ul>
      )}
    </Loaded>
  );
}
