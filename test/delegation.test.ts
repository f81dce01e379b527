import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sandboxWithProviders } from "./support/fixtures.ts";
import { tools } from "./support/real-providers.ts";
import { eventually } from "./support/sandbox.ts";

const slow = { timeout: 240_000 };

test("Claude delegates to Codex and to Claude, is woken by their results and adopts both", slow, async () => {
  const { box, model } = await sandboxWithProviders();
  const { bridge } = tools.claude;
  const job = (provider, file) => {
    const prompt = model.script(tools[provider].write(file, `by ${provider}\n`), { text: `Wrote ${file}.` });
    return bridge("delegate", { prompt, provider, scope: [file] });
  };
  const adopted = new Set();
  const adoptNext = (request) => {
    const reported = [...request.matchAll(/Worker (\w{16}): done/g)].map(([, id]) => id).find((id) => !adopted.has(id));
    adopted.add(reported);
    return reported ? bridge("adopt", { worker: reported }) : { text: "Adopted what there was." };
  };
  model.cue("Your workers have reported", adoptNext, adoptNext, adoptNext);
  const script = model.script(job("codex", "x.txt"), job("claude", "c.txt"), { text: "Delegated." });
  const { session, worktree } = await box.json(["run", "--permissions", "edits", script]);

  const states = async () =>
    (await box.api("workers/list", { session })).workers.map((w) => `${w.provider} ${w.state}`);
  await eventually(async () => (await states()).join() === "codex adopted,claude adopted", 120_000);
  await box.json(["wait", session]);
  expect(["x.txt", "c.txt"].map((file) => readFileSync(join(worktree.path, file), "utf8"))).toEqual([
    "by codex\n",
    "by claude\n",
  ]);
  expect(model.lastSaw("Your workers have reported").match(/Worker \w{16}: done/g)).toHaveLength(2);

  const { sessions } = await box.json(["ls", "--all"]);
  const entries = (await Promise.all(sessions.map(({ id }) => box.entries(id)))).flat();
  expect(entries.filter(({ kind }) => kind === "worker.result")).toHaveLength(2);
  for (const { stamp } of entries) expect(model.saw(stamp.dirty)).toEqual([]);
  const { rows } = await box.json(["usage", "--by", "session"]);
  expect(rows).toMatchObject([{ key: session, unpricedTurns: 1 }]);
  expect(rows[0].outputTokens).toBe(entries.reduce((sum, { data }) => sum + (data.usage?.outputTokens ?? 0), 0));
});

test.for(["codex", "opencode", "gemini"])(
  "%s delegates unasked, and its shell worker asks like any command",
  slow,
  async (provider) => {
    const { box, model } = await sandboxWithProviders();
    const call = tools[provider].bridge("delegate", { prompt: "echo from the worker", provider: "shell" });
    const { session } = await box.json([
      "run",
      "--provider",
      provider,
      "--detach",
      model.script(call, { text: "Delegated." }),
    ]);
    const approval = await box.nextApproval();
    expect(approval.command).toBe("echo from the worker");
    expect((await box.json(["workers", session])).workers).toMatchObject([{ id: approval.session, state: "waiting" }]);
    model.cue("Your workers have reported", { text: "Thanks." });
    await box.json(["approve", approval.id]);
    await eventually(() => model.saw("Its own report:\\nfrom the worker").length > 0);
  },
);
