import { CircleAlert, CircleCheck, CircleDashed, CircleDot, CircleSlash, Clock } from "lucide-react";
import type { SessionSummary } from "../../contract/sessions.ts";
import { Spinner } from "../ui/button.tsx";

export function StateIcon({ session: { group, state, worktree } }: { session: SessionSummary }) {
  if (state === "waiting") return <CircleDot className="text-warn" />;
  if (group === "needs_you") return <CircleAlert className="text-bad" />;
  // A worker gets its worktree when it leaves the queue.
  if (group === "running" && !worktree) return <Clock className="text-dim" />;
  if (state === "running") return <Spinner className="text-accent" />;
  if (group === "review") return <CircleCheck className="text-good" />;
  return state === "ended" ? <CircleSlash className="text-dim" /> : <CircleDashed className="text-dim" />;
}
