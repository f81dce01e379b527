import { spawnSync } from "node:child_process";
import { executable, Sandbox } from "../../test/support/sandbox.ts";
import { sample } from "../harness.ts";

export default async function* () {
  const box = new Sandbox();
  try {
    for (let task = 0; task < 10; task++) await box.shell(`echo ${task} > a.txt`);
    const node = (...args) => spawnSync(process.execPath, args, { cwd: box.repo, env: box.env });
    yield {
      name: "bridge ls, 10 sessions",
      bridge: await sample(40, () => node(executable, "ls")),
      baseline: { name: "node -e 0", samples: await sample(40, () => node("-e", "0")) },
      target: { within: 3 },
    };
  } finally {
    await box.close();
  }
}
