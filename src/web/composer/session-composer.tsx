import { Square } from "lucide-react";
import { useState } from "react";
import type { SetInput, Status } from "../../contract/sessions.ts";
import type { Thread } from "../conversation/thread.ts";
import { api } from "../link/connection.ts";
import { RepositoryButton } from "../pages/repository.tsx";
import { isInTurn, useSession } from "../session/context.ts";
import { isTouch } from "../state/media.ts";
import { changeView } from "../state/places.ts";
import { compact } from "../text/format.ts";
import { Button } from "../ui/button.tsx";
import { Composer, type Written } from "./composer.tsx";
import { ModelMenu, PermissionsMenu, PlanToggle, ProviderMenu } from "./controls.tsx";
import { Queue } from "./queue.tsx";

function ContextUsed({ used, size }: NonNullable<Status["context"]>) {
  const percent = Math.min(100, Math.round((100 * used) / Math.max(1, size)));
  const name = `Context used: ${compact(used)} of ${compact(size)} tokens`;
  return (
    <span
      role="img"
      aria-label={name}
      title={name}
      className={`flex h-7 items-center gap-1.5 px-1 text-[11px] tabular-nums ${percent > 80 ? "text-warn" : "text-dim"}`}
    >
      <svg aria-hidden="true" viewBox="0 0 16 16" fill="none" strokeWidth="2.500" className="size-3.5 -rotate-90">
        <circle cx="8" cy="8" r="6" className="stroke-edge" />
        <circle cx="8" cy="8" r="6" stroke="currentColor" pathLength="100" strokeDasharray={`${percent} 100`} />
      </svg>
      <span className="@max-md:hidden">{percent}%</span>
    </span>
  );
}

export function SessionComposer({ thread }: { thread: Thread }) {
  const { id: session, status } = useSession();
  /** What the next message switches to. */
  const [next, setNext] = useState<{ provider?: string; model?: string; repo?: string }>({});
  const provider = next.provider ?? status?.provider;
  const set = (changes: Omit<SetInput, "session">) => api.sessions.set({ session, ...changes });
  const isBusy = isInTurn(status);

  async function send(written: Written) {
    await api.turns.send({ session, ...written, ...next });
    setNext({});
    changeView({ entry: undefined });
    thread.showLatest();
  }

  const controls = status && provider && (
    <>
      {!status.worktree && (
        <RepositoryButton
          path={next.repo}
          placeholder="Its own repository"
          onChoose={(repo) => setNext({ ...next, repo })}
        />
      )}
      <ProviderMenu
        chosen={[provider]}
        onChoose={(name) => setNext({ repo: next.repo, provider: name === status.provider ? undefined : name })}
      />
      {provider !== "shell" && (
        <>
          <ModelMenu
            provider={provider}
            session={session}
            model={next.provider ? next.model : status.model}
            onChoose={(model) => (next.provider ? setNext({ ...next, model }) : set({ model }))}
          />
          <PermissionsMenu chosen={status.permissions} onChoose={(permissions) => set({ permissions })} />
          <PlanToggle isOn={status.plan} onChoose={(plan) => set({ plan })} />
        </>
      )}
    </>
  );
  const invitation = provider === "shell" ? "Run a command in the worktree" : "Reply. @ names a file, / a command";
  return (
    <div className="column mt-auto shrink-0 pb-3">
      <Queue session={session} />
      <Composer
        session={session}
        provider={provider}
        placeholder={isBusy ? `Queue a message${isTouch.get() ? "" : ". Alt Enter sends it now"}` : invitation}
        sendLabel={isBusy ? "Queue" : "Send"}
        // Until then the user cannot see whether their words would be run as a command.
        disabled={!status}
        controls={controls}
        status={
          <>
            {status?.context && <ContextUsed {...status.context} />}
            {isBusy && (
              <Button
                icon={Square}
                label="Stop"
                className="[&>svg]:size-3 [&>svg]:fill-current"
                onClick={() => api.sessions.stop({ session })}
              />
            )}
          </>
        }
        onSend={send}
      />
    </div>
  );
}
