import { readdirSync, readFileSync } from "node:fs";
import { steps } from "../support/sandbox.ts";

export function footprintOf(pid) {
  const kilobytes = Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]);
  const [user, system] = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ").slice(11, 13).map(Number);
  return {
    cpuMs: (user + system) * 10,
    megabytes: Math.round(kilobytes / 1000),
    descriptors: readdirSync(`/proc/${pid}/fd`).length,
  };
}

/**
 * Keeps `count` sessions streaming 20 chunks a second each, in turns of 10 s, until `signal` aborts.
 * `onChunk` gets how long each chunk took from the provider's pipe to this client.
 */
export async function streamSessions(box, count, signal, onChunk) {
  const sessions = [];
  for (let made = 0; made < count; made++)
    sessions.push((await box.json(["run", "--provider", "scripted", "hi"])).session);
  const prompt = steps({ stream: { chunks: 200, everyMs: 50 } });
  const send = (session) => box.api("turns/send", { session, prompt });
  const events = await box.api("events/follow", {}, { signal });
  const done = (async () => {
    for await (const { type, state, session, text } of events) {
      if (type === "text") onChunk(performance.timeOrigin + performance.now() - Number(text));
      if (type === "turn.changed" && state === "completed") send(session).catch(() => {});
      if (type === "turn.changed" && state === "failed") throw new Error(`a turn of ${session} failed`);
    }
  })();
  for (const session of sessions) await send(session);
  return { done };
}
