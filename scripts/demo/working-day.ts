// A morning's tasks, done by the real Claude Code and Codex against a scripted model.
import { join } from "node:path";
import { tools } from "../../test/support/real-providers.ts";
import { eventually } from "../../test/support/sandbox.ts";
import { charge, files, retry, retryTest, summary } from "./storefront.ts";

const { command, write, bridge } = tools.claude;
const read = (file_path) => ({ tool: "Read", input: { file_path } });
const edit = (file_path, old_string, new_string) => ({ tool: "Edit", input: { file_path, old_string, new_string } });
const busy = (text) => ({ text, hang: true });

export async function stageWorkingDay(box, model) {
  box.repo = box.makeRepository(join(box.root, "code/storefront"), files);
  await box.json(["daemon", "start"]);
  await box.api("files/trust", { accept: [{ name: "check", command: "node --test" }] });

  async function task(name, prompt, steps, options = {}) {
    model.cue(prompt, ...steps);
    const { turns } = await box.api("turns/run", { name, prompt, permissions: "edits", ...options });
    return turns[0].session;
  }
  const finished = (session) => box.json(["wait", session]);
  const job = (provider, title, scope, ...steps) => {
    model.cue(`${title}.`, ...steps);
    return bridge("delegate", { prompt: `${title}.`, title, provider, scope: [scope] });
  };

  const explained = await task("Explain the order states", "Which states can an order be in?", [
    { text: "| State | Set by |\n|---|---|\n| `open` | checkout |\n| `paid` | `markPaid` |" },
  ]);
  await finished(explained);
  model.cue("Write that down", write("docs/order-states.md", "# Order states\n"), { text: "It is in the docs now." });
  await box.json(["send", explained, "Write that down."]);
  await box.json(["commit", explained, "-m", "List the order states"]);
  await box.json(["land", explained, "--yes"]);

  const search = await task(
    "Make search ignore accents",
    "Searching for cafe should find Café.",
    [
      (request) =>
        tools[request.includes("apply_patch") ? "codex" : "claude"].write(
          "src/fold.js",
          'export const fold = (text) => text.normalize("NFD").replace(/\\p{M}/gu, "");\n',
        ),
      { text: "Added `fold`, which strips accents before comparing." },
    ],
    { providers: ["claude", "codex"], permissions: "all" },
  );
  await finished(search);

  model.cue("Your workers have reported", {
    text: "The schema is ready to adopt. The webhook is still being written.",
  });
  const refunds = await task("Add partial refunds", "Add partial refunds. Split the work between workers.", [
    job(
      "claude",
      "Write the refunds schema",
      "db/**",
      write("db/refunds.sql", "CREATE TABLE refunds (\n  id integer PRIMARY KEY\n);\n"),
      { text: "Added the `refunds` table." },
    ),
    job("codex", "Handle the refund webhook", "src/hooks/**", busy("Reading the gateway's events")),
    job("claude", "Backfill old refunds", "db/backfill/**", { text: "Done." }),
    { text: "Three workers have the parts. The backfill waits for the schema." },
  ]);

  const migration = await task("Move prices to integer cents", "Store prices as integer cents, and migrate the data.", [
    read("src/orders.js"),
    command("npm run db:migrate -- --env staging"),
  ]);
  const question = { question: "Where should sessions be stored?", header: "Store", multiSelect: false };
  const options = ["Redis", "PostgreSQL", "Signed cookies"].map((label) => ({ label, description: label }));
  const login = await task("Keep users signed in", "Users are signed out on every deploy. Fix it.", [
    { tool: "AskUserQuestion", input: { questions: [{ ...question, options }] } },
  ]);
  await task("Upgrade to Express 5", "Upgrade Express and fix what breaks.", [busy("Checking the routes")]);

  const path = "src/checkout/charge.js";
  const payments = await task(
    "Retry failed card charges",
    "Checkout fails whenever the gateway returns a 503. Retry transient errors, but never charge a card twice.",
    [
      read(path),
      write("src/retry.js", retry),
      edit(path, charge.before, charge.after),
      edit(path, 'orders.js";\n', 'orders.js";\nimport { retry } from "../retry.js";\n'),
      write("test/retry.test.js", retryTest),
      { text: summary },
    ],
  );
  await finished(payments);
  await box.api("files/check", { session: payments });
  model.cue("Run the tests, please", command("npm test"), { text: "They pass." });
  await box.api("turns/send", { session: payments, prompt: "Good. Run the tests, please." });
  for (const session of [migration, login, payments]) await box.nextApproval(session);
  const [schema] = (await box.api("workers/list", { session: refunds })).workers;
  await box.api("approvals/approve", { approval: (await box.nextApproval(schema.id)).id });
  await eventually(async () => (await box.entries(refunds)).at(-2)?.text?.startsWith("The schema is ready"));
  return { explained, search, refunds, migration, login, payments };
}
