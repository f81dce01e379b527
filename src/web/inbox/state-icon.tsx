import { CircleAlert, CircleCheck, CircleDashed, CircleDot, CircleSlash } from "lucide-react";
import type { SessionSummary } from "../../contract/sessions.ts";
import { Spinner } from "../ui/button.tsx";

export function StateIcon({ session: { group, state } }: { session: Pick<SessionSummary, "group" | "state"> }) {
  if (state === "waiting") return <CircleDot className="text-warn" />;
  if (group === "needs_you") return <CircleAlert className="text-bad" />;
  if (state === "running") return <Spinner className="text-accent" />;
  if (group === "review") return <CircleCheck className="text-good" />;
  return state === "ended" ? <CircleSlash className="text-dim" /> : <CircleDashed className="text-dim" />;
}
