import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { randomFrom } from "../support/random.ts";
import { eventually, Sandbox } from "../support/sandbox.ts";
import { isQuiet, readDatabase } from "../support/trees.ts";
import { findFaults } from "./checkers.ts";
import { Victim } from "./faults.ts";
import { Load } from "./load.ts";

/** Ends everything as a user would, so that whatever remains is left over. */
async function windDown(box) {
  const { sessions } = await box.api("sessions/list", { all: true });
  for (const { id, parent } of sessions) if (!parent) await box.api("sessions/end", { session: id });
  for (const { id, parent } of sessions) if (parent) await box.api("workers/cancel", { worker: id });
  await eventually(() => isQuiet(box));
  await box.json(["daemon", "stop"]);
}

/** Kills a daemon under load `kills` times, with another fault before most. The seed fixes the choices, not the timing. */
export async function runKills(seed, kills) {
  const box = new Sandbox({ config: "notify = []" });
  box.configure(`[providers.scripted.env]\nAGENT_LOG = "${join(box.root, "prompts")}"`);
  box.env.AGENT_LOG = join(box.root, "prompts");
  const random = randomFrom(seed);
  const victim = new Victim(box, random);
  await victim.start();
  const load = new Load(box, randomFrom(seed + 1));
  try {
    for (let kill = 0; kill < kills; kill++) {
      await sleep(random.below(600));
      const fault = victim.faultNames[kill % (victim.faultNames.length + 1)];
      if (fault) await victim.inflict(fault);
      await sleep(random.below(600));
      await victim.kill();
      await victim.start();
    }
    const before = load.acknowledged.length;
    await eventually(() => load.acknowledged.length > before + 3);
    await load.stop();
    await windDown(box);
    const [{ entries }] = readDatabase(box, (all) => all("SELECT count(*) AS entries FROM entries"));
    return {
      faults: findFaults(box, load),
      counts: { ...victim.counts, acknowledged: load.acknowledged.length, entries },
    };
  } finally {
    await load.stop();
    await box.close();
  }
}
