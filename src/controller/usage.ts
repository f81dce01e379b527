import type { UsageGrouping } from "../contract/agents.ts";
import type { SessionId } from "../contract/ids.ts";
import type { Core } from "./core.ts";

export function usage(core: Core, { by }: { by: UsageGrouping }) {
  const rows = core.agents.usage.totals(by);
  if (by !== "session") return { rows };
  return { rows: rows.map((row) => ({ ...row, label: core.sessions.find(row.key as SessionId)?.title })) };
}
