import { spawn } from "node:child_process";
import { once } from "node:events";
import { get } from "node:http";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { daemonFlags } from "../../src/cli/daemon-link.ts";
import { catalog } from "../../src/providers/catalog.ts";
import { footprintOf } from "../../test/soak/streams.ts";
import { cache, setup, useRealProviders } from "../../test/support/real-providers.ts";
import { executable, Sandbox } from "../../test/support/sandbox.ts";
import { type Row, sample } from "../harness.ts";
import { peer } from "../peers.ts";

/** The same texts as the long session, in the peer's own format, written by the peer. */
export async function openingRow(box: Sandbox, session: string): Promise<Row> {
  const folder = peer("@mariozechner/pi-coding-agent", "0.73.1");
  const { SessionManager } = await import(pathToFileURL(join(folder, "dist/core/session-manager.js")).href);
  const theirs = SessionManager.create(box.repo, join(box.root, "pi"));
  let count = 0;
  for (let page = { entries: [{ id: undefined }], more: true }; page.more;) {
    page = await box.api("conversation/log", { session, limit: 10_000, before: page.entries[0].id });
    for (const { text = "" } of page.entries) {
      theirs.appendMessage({
        role: count++ % 2 ? "assistant" : "user",
        content: [{ type: "text", text }],
        timestamp: 0,
      });
    }
  }
  return {
    name: `Open a session of ${count.toLocaleString("en")} entries at its newest page, over the API`,
    bridge: await sample(300, () => box.api("conversation/log", { session })),
    baseline: {
      name: "pi's SessionManager.open",
      samples: await sample(5, () => SessionManager.open(theirs.getSessionFile())),
    },
    target: { faster: 200 },
  };
}

/** From starting a server to its first real answer, and then its memory and CPU once it has settled. */
async function startAndRest(
  box: Sandbox,
  [program, ...args]: string[],
  ask: (url: string) => Promise<unknown>,
  rests: boolean,
) {
  const began = performance.now();
  const child = spawn(program, args, { cwd: box.repo, env: box.env, stdio: ["ignore", "pipe", "ignore"] });
  try {
    let url: string | undefined;
    while (!url) url = /http:\/\/127\.0\.0\.1:\d+/.exec(String((await once(child.stdout, "data"))[0]))?.[0];
    await ask(url);
    const ms = performance.now() - began;
    if (!rests) return { ms };
    // V8 gives back what it does not need after half a minute at rest.
    await sleep(40_000);
    const { cpuMs } = footprintOf(child.pid);
    await sleep(10_000);
    const atRest = footprintOf(child.pid);
    return { ms, megabytes: atRest.megabytes, cpuMs: atRest.cpuMs - cpuMs };
  } finally {
    await Promise.all([once(child, "exit"), child.kill()]);
  }
}

export async function* daemonRows(box: Sandbox, session: string): AsyncGenerator<Row> {
  await setup();
  await box.json(["daemon", "stop"]);
  const empty = new Sandbox();
  // Nothing listens there: the peer is never asked to call a model.
  useRealProviders(empty, "http://127.0.0.1:9");
  const opencode = [join(cache, "providers/opencode/node_modules", catalog.opencode.entry), "serve", "--port", "0"];
  const health = (url: string) => once(get(`${url}/global/health`, { agent: false }), "response");
  const [ours, theirs] = [[], []];
  try {
    for (let run = 0; run < 8; run++) {
      const bridge = [process.execPath, ...daemonFlags, executable, "daemon", "start", "--foreground"];
      ours.push(await startAndRest(box, bridge, () => box.api("conversation/log", { session, limit: 1 }), run === 7));
      theirs.push(await startAndRest(empty, opencode, health, run === 7));
    }
  } finally {
    await empty.close();
  }
  const sides = (key: string, from: number) => ({
    bridge: ours.slice(from).map((run) => run[key]),
    baseline: { name: "opencode serve, empty", samples: theirs.slice(from).map((run) => run[key]) },
  });
  yield { name: "Daemon start to first answer, with 1 GB of history", ...sides("ms", 1), target: { faster: 4 } };
  yield { name: "Idle daemon's memory", unit: "MB", ...sides("megabytes", 7), target: { faster: 2.5 } };
  yield { name: "Idle daemon's CPU time over 10 s", bridge: [ours[7].cpuMs], target: { limit: 10 } };
  await box.json(["daemon", "start"]);
}
