// Has the built executable write a small history, and keeps it in test/formats/ for every later version to open.
// Run it once for each new format, before that format is released.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { migrations } from "../src/store/migrations.ts";
import { Sandbox, steps, writeFiles } from "../test/support/sandbox.ts";
import { codexLines, jsonl } from "../test/support/transcripts.ts";

const box = new Sandbox();
try {
  const { session } = await box.shell("echo kept > a.txt; echo café 数据库");
  await box.json(["send", session, "echo abandoned; exit 1"], { code: 1 });
  await box.json(["rewind", session]);
  await box.json(["send", session, "echo instead"]);
  await box.json(["run", "--provider", "scripted", "--attach", "a.txt", steps({ say: "An answer." })]);
  const rollout = [codexLines.meta(), ...codexLines.turn("Imported", "Yes."), ...codexLines.tool("call", "ls")];
  writeFiles(box.root, { "rollout.jsonl": jsonl(rollout) });
  await box.json(["import", join(box.root, "rollout.jsonl")]);

  const conversations = {};
  for (const { id } of (await box.json(["ls", "--all"])).sessions) {
    conversations[id] = {
      active: (await box.entries(id)).map((entry) => entry.id),
      all: await box.entries(id, { all: true }),
    };
  }
  await box.json(["search", "kept"]);
  await box.json(["daemon", "stop"]);

  mkdirSync("test/formats", { recursive: true });
  const stem = `test/formats/${migrations.length}`;
  writeFileSync(`${stem}.db.gz`, gzipSync(readFileSync(join(box.home, "bridge.db"))));
  writeFileSync(`${stem}.json.gz`, gzipSync(JSON.stringify(conversations)));
} finally {
  await box.close();
}
