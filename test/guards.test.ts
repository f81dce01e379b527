import { existsSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { expect, test } from "vitest";
import { post } from "../src/cli/transport.ts";
import { api } from "../src/contract/api.ts";
import { limits } from "../src/contract/limits.ts";
import { sandbox } from "./support/fixtures.ts";
import { statusOf } from "./support/http.ts";
import { eventually, steps, writeFiles } from "./support/sandbox.ts";

test("every procedure needs the user's token, a loopback Host and no foreign Origin", async () => {
  const box = sandbox();
  const session = JSON.parse((await box.json(["run", "--provider", "scripted", steps({ mcpCredential: 0 })])).text);
  const { url, token } = box.daemon;
  const paths = Object.entries(api).flatMap(([area, procedures]) =>
    Object.keys(procedures).map((name) => `/api/${area}/${name}`),
  );
  expect(paths.length).toBeGreaterThan(50);
  for (const path of [...paths, "/mcp"]) {
    const [right, wrong] =
      path === "/mcp" ? [session.authorization, `Bearer ${token}`] : [`Bearer ${token}`, session.authorization];
    const attempts = [
      {},
      { authorization: wrong },
      { cookie: `token=${token}` },
      { authorization: right, host: "127.0.0.1.example.com" },
      { authorization: right, origin: "http://127.0.0.1:3000" },
      { authorization: right, origin: "null" },
    ];
    const statuses = await Promise.all(attempts.map((headers) => statusOf(url + path, headers)));
    expect(statuses, path).toEqual([401, 401, 401, 403, 403, 403]);
  }
  const tunnelled = { authorization: `Bearer ${token}`, host: "localhost:9", origin: "http://localhost:9" };
  expect(await statusOf(`${url}/api/sessions/list`, tunnelled)).toBe(200);
  expect(await (await fetch(`${url}/health`)).json()).toEqual({ ok: true });
});

test("input past each limit is refused, by a daemon with a 256 MB heap that then carries on", async () => {
  const box = sandbox();
  const daemon = box.start(["daemon", "start", "--foreground"], { env: { NODE_OPTIONS: "--max-old-space-size=256" } });
  await eventually(() => daemon.output.stdout.includes("running"));
  const { session } = await box.json(["run", "--provider", "scripted", "--detach", steps({ sleep: 60_000 })]);
  const refusal = (input) =>
    box.api("turns/send", { session, prompt: "x", ...input }).then(
      () => "accepted",
      ({ code }) => code,
    );
  const upload = (bytes) => ({ name: "f", base64: Buffer.alloc(bytes).toString("base64") });
  expect(await refusal({ prompt: "x".repeat(limits.messageBytes + 1) })).toBe("too_large");
  expect(await refusal({ attachments: [upload(limits.attachmentBytes), upload(1)] })).toBe("too_large");
  expect(await refusal({ attachments: Array(limits.attachmentsPerMessage + 1).fill(upload(1)) })).toBe("usage");
  expect(
    await refusal({ attachments: [upload(limits.attachmentBytes)], prompt: "x".repeat(limits.messageBytes) }),
  ).toBe("accepted");
  const { url, token, pid } = box.daemon;
  const headers = { authorization: `Bearer ${token}` };
  const send = `${url}/api/turns/send`;
  expect(await statusOf(send, { ...headers, "content-length": limits.requestBytes + 1 })).toBe(413);
  for (const body of ["{", `${"[".repeat(500_000)}${"]".repeat(500_000)}`])
    expect(await statusOf(send, headers, body)).toBe(400);
  for (let queued = 1; queued < limits.queuedMessages; queued++) expect(await refusal({})).toBe("accepted");
  expect(await refusal({})).toBe("too_large");

  const flood = steps({ endlessLine: limits.providerLineBytes / 2 ** 20 + 1 }, { deaf: 0 });
  expect((await box.json(["run", "--provider", "scripted", flood], { code: 1 })).failure.kind).toBe("provider");

  let dropped = 0;
  const sockets = [];
  while (sockets.length < limits.connections + 10) {
    const socket = connect(new URL(url).port, "127.0.0.1").on("error", () => {});
    sockets.push(socket.on("close", () => dropped++).resume());
    await new Promise((connected) => socket.once("connect", connected));
  }
  await eventually(() => dropped >= 10);
  for (const socket of sockets) socket.destroy();
  expect(await eventually(() => box.api("daemon/status").catch(() => null))).toMatchObject({ pid, turns: 1 });
});

test("no path in a message or a request reads or writes outside the worktree", async () => {
  const box = sandbox();
  box.env.AGENT_LOG = join(box.root, "prompts");
  writeFiles(box.root, { "outside.txt": "the secret" });
  writeFiles(box.repo, { ".gitignore": ".env\n", ".worktreeinclude": ".env\n", ".env": "the secret" });
  const { session, worktree } = await box.json(["run", "--provider", "scripted", "hi"]);
  symlinkSync(box.root, join(worktree.path, "link"));
  const outward = ["../../../../outside.txt", join(box.root, "outside.txt"), "link/outside.txt", ".env"];
  const attachments = [{ name: "../../../escaped", base64: Buffer.from([0, 1]).toString("base64") }];
  await box.api("turns/send", {
    session,
    attachments,
    prompt: [...outward, "a.txt"].map((path) => `@${path}`).join(" "),
  });
  await box.json(["wait", session]);
  const message = (await box.entries(session)).findLast(({ kind }) => kind === "user.message");
  expect(message.data.attachments.map(({ name }) => name)).toEqual(["../../../escaped", "a.txt"]);
  expect(readdirSync(join(box.home, "attachments", session))).toHaveLength(1);
  const answers = [readFileSync(box.env.AGENT_LOG, "utf8")];
  for (const path of outward) {
    answers.push(
      await box.api("files/diff", { session, only: [path] }),
      await box.api("files/find", { session, query: path }),
    );
  }
  expect(JSON.stringify(answers)).not.toContain("the secret");
  expect(existsSync(join(box.root, "escaped"))).toBe(false);
});

test("no token or environment value reaches the log, a database or a snapshot", async () => {
  const box = sandbox();
  box.configure('[providers.scripted.env]\nOWN_KEY = "value-from-settings"');
  box.env.API_KEY = "value-from-caller";
  await box.json(["run", "--provider", "scripted", steps({ tool: ["delegate", { prompt: "hi" }] }, { exit: 1 })], {
    code: 1,
  });
  await box.json(["send", "last", steps({ saveCredential: join(box.root, "credential") })]);
  await box.json(["run", "--provider", "shell", "--base", "absent", "true"], { code: 2 });
  await box.json(["snapshot", "create"]);
  await box.json(["trace", "last"]);
  const secrets = ["value-from-", box.daemon.token, readFileSync(join(box.root, "credential"), "utf8")];
  await box.json(["daemon", "stop"]);
  const files = readdirSync(box.home, { recursive: true }).filter((name) => /\.(db|log|json)(-wal)?$/.test(name));
  expect(files.length).toBeGreaterThan(4);
  for (const file of files.map((name) => join(box.home, name)).filter((path) => statSync(path).isFile())) {
    expect(
      secrets.filter((secret) => readFileSync(file, "latin1").includes(secret)),
      file,
    ).toEqual([]);
  }
});

test("a call with no caller gets the login shell's environment, whatever its profile prints or leaves running", async () => {
  const box = sandbox();
  for (const profile of [".profile", ".zprofile"])
    writeFileSync(join(box.root, profile), "echo hello; sleep 3 &\nexport FROM=profile\n");
  await box.json(["daemon", "start"], { env: { FROM: "starter" } });
  const { turns } = await post(box.daemon, "turns/run", { prompt: "echo $FROM", providers: ["shell"], repo: box.repo });
  expect((await box.json(["wait", turns[0].session])).text).toBe("profile\n");
  expect((await box.json(["status", turns[0].session])).environment).toBe("login shell");
});
