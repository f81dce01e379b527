import { RotateCw } from "lucide-react";
import { navigate } from "wouter/use-browser-location";
import type { Failure } from "../../contract/entries.ts";
import { api } from "../link/connection.ts";
import { useProviders } from "../link/queries.ts";
import { useSession } from "../session/context.ts";
import { changeView } from "../state/places.ts";
import { compact, dollars, timeOfDay } from "../text/format.ts";
import { Button } from "../ui/button.tsx";
import { Alert } from "../ui/states.tsx";
import type { EntryOf } from "./rows.ts";

function NextSteps({ kind }: Pick<Failure, "kind">) {
  const { id: session, status } = useSession();
  const others = useProviders().data?.filter(
    ({ name, ready }) => ready && name !== "shell" && name !== status?.provider,
  );
  const carryOn = (provider?: string) => api.turns.send({ session, prompt: "continue", provider });
  return (
    <div className="mt-2 mb-1 flex flex-wrap gap-2">
      {kind === "auth" && <Button onClick={() => navigate("/setup")}>Sign in</Button>}
      {kind === "context" && <Button onClick={() => api.turns.compact({ session })}>Compact</Button>}
      <Button icon={RotateCw} onClick={() => carryOn()}>
        Try again
      </Button>
      {kind === "rate_limit" &&
        others?.map(({ name }) => (
          <Button key={name} onClick={() => carryOn(name)}>
            Carry on with {name}
          </Button>
        ))}
    </div>
  );
}

export function TurnEnd({ entry }: { entry: EntryOf<"turn.ended"> }) {
  const { status } = useSession();
  const { state, failure, usage } = entry.data;
  const canAct = status?.leaf === entry.id && status.provider !== "shell" && failure?.kind !== "command";
  const tokens = usage && (usage.inputTokens ?? 0) + (usage.cachedTokens ?? 0) + (usage.outputTokens ?? 0);
  const facts = [
    { completed: "Done", failed: "Failed", interrupted: "Interrupted" }[state],
    timeOfDay(entry.createdAt),
    tokens && `${compact(tokens)} tokens`,
    usage?.costUsd && dollars(usage.costUsd),
  ];
  return (
    <div className="pb-1">
      {failure && (
        <div className="py-1.5">
          <Alert message={failure.message} hint={failure.kind === "command" ? failure.hint : undefined}>
            {canAct && <NextSteps kind={failure.kind} />}
          </Alert>
        </div>
      )}
      <button
        type="button"
        title="Show this turn's trace"
        className="h-6 rounded text-[11px] text-dim hover:text-ink"
        onClick={() => changeView({ tab: "trace", turn: entry.turn ?? undefined })}
      >
        {facts.filter(Boolean).join(" · ")}
      </button>
    </div>
  );
}
