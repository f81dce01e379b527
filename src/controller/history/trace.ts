import type { Call, Core } from "../core.ts";
import { resolveSession } from "../sessions/resolve.ts";

export async function trace(core: Core, input: { session: string; limit: number }, call: Call) {
  const { id } = await resolveSession(core, input.session, call);
  return { session: id, spans: await core.telemetry.read(id, input.limit), dropped: core.telemetry.health().dropped };
}
