import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { sandboxWithProviders } from "./support/fixtures.ts";
import { tools } from "./support/real-providers.ts";
import { writeFiles } from "./support/sandbox.ts";

const png = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==";
const options = ["Postgres", "SQLite"].map((label) => ({ label, description: `Use ${label}` }));
const question = { question: "Which database?", header: "Database", options };

const dialects = {
  claude: {
    question: { tool: "AskUserQuestion", input: { questions: [{ ...question, multiSelect: false }] } },
    plan: tools.claude.plan,
    planning: /Plan mode (is|still) active/,
    own: {
      ".claude/CLAUDE.md": "Always mention quokka.",
      ".claude/commands/greet.md": "---\ndescription: Greet\n---\nSay wombat. $ARGUMENTS",
    },
    command: { name: "greet", expandsTo: "Say wombat" },
    model: "haiku",
  },
  codex: {
    question: { tool: "request_user_input", input: { questions: [{ id: "database", ...question }] } },
    plan: (plan) => [{ text: `<proposed_plan>\n${plan}\n</proposed_plan>` }],
    planning: /Plan Mode/,
    own: { ".codex/AGENTS.md": "Always mention quokka." },
    command: { name: "review", expandsTo: "acting as a reviewer" },
    model: "gpt-5.4",
  },
};

describe.each(Object.entries(dialects))("with the real %s", (provider, dialect) => {
  const run = { timeout: 240_000 };
  const use = tools[provider];

  test("a rule saves asking in every worktree, and a denial's reason reaches the model", run, async () => {
    const { box, model } = await sandboxWithProviders({ files: { "t.sh": 'touch "ran-$1"\n' } });
    const script = model.script(
      use.command("dash t.sh one"),
      use.command("dash t.sh two"),
      use.command("dash t.sh x; touch rode"),
    );
    const { session, worktree } = await box.json(["run", "--provider", provider, "--detach", script]);
    const saved = await box.json(["approve", (await box.nextApproval(session)).id, "--always", "dash t.sh"]);
    const rider = await box.nextApproval(session);
    expect(rider.command).toBe("dash t.sh x; touch rode");
    expect(existsSync(join(worktree.path, "ran-two"))).toBe(true);
    await box.json(["deny", rider.id, "-m", `Use the makefile. ${model.script({ text: "Understood." })}`]);
    expect(await box.json(["wait", session])).toMatchObject({
      state: "completed",
      text: expect.stringContaining("Understood."),
    });
    expect(model.saw("Use the makefile.")).not.toEqual([]);
    expect(existsSync(join(worktree.path, "rode"))).toBe(false);

    const unasked = model.script(use.command("dash t.sh three"), use.write("denied.txt", "x\n"), { text: "Over." });
    const other = await box.json(["run", "--provider", provider, "--unattended", unasked]);
    expect(["ran-three", "denied.txt"].map((file) => existsSync(join(other.worktree.path, file)))).toEqual([
      true,
      false,
    ]);
    await box.json(["rules", "rm", saved.rules[0].id]);
    expect((await box.json(["rules"])).rules).toEqual([]);
  });

  test("plan mode holds across a resume, and even `all` answers no question and accepts no plan", run, async () => {
    const { box, model } = await sandboxWithProviders();
    const asking = model.script(dialect.question, dialect.question, { text: "Noted." });
    const { session } = await box.json([
      "run",
      "--provider",
      provider,
      "--plan",
      "--permissions",
      "all",
      "--detach",
      asking,
    ]);
    const asked = await box.nextApproval(session);
    expect(asked).toMatchObject({ kind: "question", title: "Which database?" });
    expect(asked.questions[0].options.slice(0, 2)).toEqual(["Postgres", "SQLite"]);
    expect((await box.json(["approve", asked.id], { code: 2 })).error.hint).toContain("bridge answer");
    await box.json(["answer", asked.id, "2"]);
    await box.json(["answer", (await box.nextApproval(session)).id, "a", "flat", "file"]);
    await box.json(["wait", session]);
    expect(model.lastSaw(asking)).toMatch(/(=|answers\W+)\W+SQLite[\s\S]*a flat file/);

    await box.json(["daemon", "stop"]);
    const planning = model.script(...dialect.plan("1. Add the table"), { text: "Building it." });
    await box.json(["send", session, "--detach", planning]);
    const plan = await box.nextApproval(session);
    expect(plan).toMatchObject({ kind: "plan", detail: expect.stringContaining("1. Add the table") });
    expect(model.saw(planning)[0]).toMatch(dialect.planning);
    expect(await box.json(["status", session])).toMatchObject({ state: "waiting", plan: true });
    model.cue("Implement the approved plan", { text: "Building it." });
    await box.json(["approve", plan.id]);
    expect(await box.json(["wait", session])).toMatchObject({ state: "completed", continued: "resumed" });
    expect((await box.json(["status", session])).plan).toBe(false);
  });

  test(
    "the user's instructions, attachments, /commands and model all reach it, on a projected turn too",
    run,
    async () => {
      const { box, model } = await sandboxWithProviders({ files: { "notes.txt": "a numbat\n" } });
      writeFiles(box.root, dialect.own);
      writeFileSync(join(box.root, "shot.png"), Buffer.from(png, "base64"));
      const looking = model.script({ text: "Seen." });
      const first = await box.json([
        "run",
        "--provider",
        provider,
        "--attach",
        "../shot.png",
        `See @notes.txt. ${looking}`,
      ]);
      for (const words of ["quokka", "a numbat", png.slice(0, 20)]) expect(model.lastSaw(looking)).toContain(words);
      expect((await box.json(["status", "last"])).context.used).toBeGreaterThan(0);
      const { commands, models } = await box.api("providers/abilities", { name: provider, session: first.session });
      expect(commands.map(({ name }) => name)).toContain(dialect.command.name);
      const other = models.find(({ id }) => id.includes(dialect.model)) ?? models.at(-1);

      await box.json(["send", "last", "--provider", "shell", "rm notes.txt"]);
      const later = model.script({ text: "Still seen." });
      expect((await box.json(["send", "last", "--model", other.id, later])).continued).toBe("projected");
      for (const words of ["a numbat", png.slice(0, 20)]) expect(model.lastSaw(later)).toContain(words);
      expect(JSON.parse(model.lastSaw(later)).model).toContain(other.id);

      await box.json(["send", "last", "--provider", "shell", "true"]);
      expect((await box.json(["send", "last", `/${dialect.command.name} now`])).continued).toBe("projected");
      expect(model.saw(dialect.command.expandsTo)).not.toEqual([]);
      // Claude takes any name, and leaves it to the API to refuse one.
      if (provider === "claude") return;
      const { failure } = await box.json(["send", "last", "--model", "no-such-model", "hi"], { code: 1 });
      expect(failure.hint).toContain(other.id);
    },
  );

  test("a 429 fails the turn as rate_limit, and its hint finishes the task with another provider", run, async () => {
    const { box, model } = await sandboxWithProviders();
    await box.json(["run", "--provider", provider, `The word is pelican. ${model.script({ text: "Got it." })}`]);
    const { failure, slug, worktree } = await box.json(["send", "last", model.script({ status: 429 })], { code: 1 });
    expect(failure.kind).toBe("rate_limit");
    const next = /--provider (\w+)/.exec(failure.hint)[1];
    const finishing = model.script(tools[next].write("end.txt", "end\n"), { text: "Finished." });
    await box.json(["set", slug, "--permissions", "edits"]);
    expect(await box.json(["send", slug, "--provider", next, finishing])).toMatchObject({
      continued: "projected",
      provider: next,
    });
    expect(model.lastSaw(finishing)).toMatch(/pelican[\s\S]*Got it/);
    expect(readFileSync(join(worktree.path, "end.txt"), "utf8")).toBe("end\n");
    expect((await box.json(["status", slug])).provider).toBe(next);
  });
});

test("a signed-out provider fails the turn as auth, and names the command that signs in", async () => {
  const { box } = await sandboxWithProviders();
  const { failure } = await box.json(["run", "hello"], { code: 1, env: { ANTHROPIC_API_KEY: undefined } });
  expect(failure).toMatchObject({ kind: "auth", hint: expect.stringContaining("bridge providers login claude") });
});

test("compact appends a summary that later turns start from, and that a fork to before it does not see", async () => {
  const { box, model } = await sandboxWithProviders();
  const first = await box.json(["run", "--name", "bird", `The word is pelican. ${model.script({ text: "Got it." })}`]);
  model.cue("Write a summary of this conversation", { text: "In short: a seabird." });
  expect((await box.json(["compact", "last"])).text).toBe("In short: a seabird.");
  const next = model.script({ text: "Go on." });
  expect((await box.json(["send", "last", next])).continued).toBe("projected");
  expect(model.lastSaw(next)).toContain("In short: a seabird.");
  expect(model.lastSaw(next)).not.toContain("pelican");
  expect((await box.entries(first.session))[0].text).toContain("pelican");
  await box.json(["fork", "last", first.leaf]);
  expect((await box.json(["context", "last"])).text).not.toContain("seabird");
});

test("with `all`, OpenCode still writes nothing while planning, and Gemini's plan still goes to the user", async () => {
  const { box, model } = await sandboxWithProviders();
  const plan = (provider, ...flags) =>
    box.json(["run", "--provider", provider, "--plan", "--permissions", "all", ...flags]);
  const { worktree } = await plan("opencode", "--unattended", model.script(tools.opencode.write("early.txt", "x")));
  expect(existsSync(join(worktree.path, "early.txt"))).toBe(false);
  const writePlan = (request) =>
    tools.gemini.write(`${/[^ `"]*\.gemini\/tmp\/[^ `"]*\/plans/.exec(request)[0]}/p.md`, "1. Do it");
  await plan(
    "gemini",
    "--detach",
    model.script(writePlan, { tool: "exit_plan_mode", input: { plan_filename: "p.md" } }),
  );
  expect(await box.nextApproval()).toMatchObject({ kind: "plan", detail: expect.stringContaining("p.md") });
});
