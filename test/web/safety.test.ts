import { execFileSync } from "node:child_process";
import { createHmac } from "node:crypto";
import { once } from "node:events";
import { chmodSync, cpSync, existsSync, readFileSync, rmSync, statSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { WebSocket, WebSocketServer } from "ws";
import { statement } from "../../src/contract/handshake.ts";
import { limits } from "../../src/contract/limits.ts";
import { sandbox } from "../support/fixtures.ts";
import { click, region, sees, useBrowser } from "../support/pages.ts";
import { eventually, executable, steps, writeFiles } from "../support/sandbox.ts";

const open = useBrowser();
const tokenOf = (box) => JSON.parse(readFileSync(join(box.home, "web-token.json"), "utf8")).token;
const socketTo = (box, options = {}) => new WebSocket(`${box.daemon.url.replace("http", "ws")}/socket`, options);

test("`bridge` signs a browser in with no secret in arguments, cookies, history or the log, and a link works once", async () => {
  const box = sandbox();
  writeFiles(box.root, {
    browser: '#!/bin/sh\necho "$@" > "$HOME/arguments.part"; mv "$HOME/arguments.part" "$HOME/arguments"\n',
  });
  chmodSync(join(box.root, "browser"), 0o755);
  const elsewhere = (await open(box)).context().browser();
  const { stdout } = await box.bridge([], { env: { BROWSER: join(box.root, "browser") } });
  await eventually(() => existsSync(join(box.root, "arguments")));
  const given = readFileSync(join(box.root, "arguments"), "utf8").trim();
  expect(given).toBe(`file://${box.home}/open.html`);
  for (const file of ["open.html", "web-token.json"]) expect(statSync(join(box.home, file)).mode & 0o777).toBe(0o600);

  const page = await elsewhere.newPage();
  await page.goto(given);
  await page.getByRole("button", { name: "repo", exact: true }).waitFor();
  const history = await (await page.context().newCDPSession(page)).send("Page.getNavigationHistory");
  const kept = [
    history,
    await page.context().storageState(),
    stdout,
    readFileSync(join(box.home, "bridge.log"), "utf8"),
  ];
  for (const secret of [tokenOf(box), box.daemon.token]) expect(JSON.stringify(kept)).not.toContain(secret);
  expect([page.url(), await page.context().cookies()]).toEqual([`${box.daemon.url}/`, []]);

  const [link] = /http\S+ticket\S+/.exec(stdout);
  const [first, second] = [await elsewhere.newPage(), await elsewhere.newPage()];
  await first.goto(box.daemon.url);
  await sees(first, "This browser is not signed in");
  await first.goto(link);
  await sees(first, "Welcome to Bridge");
  await second.goto(link);
  await sees(second, "This browser is not signed in");
});

test("with no browser `bridge` still prints a way in, and an unknown command stays a usage error", async () => {
  const box = sandbox();
  const { code, stdout } = await box.bridge([], { env: { BROWSER: "/no/such/browser", SSH_CONNECTION: "1" } });
  expect([code, stdout]).toEqual([0, expect.stringMatching(/#ticket=.*ssh -L/s)]);
  expect((await box.bridge(["frobnicate"])).code).toBe(2);
});

test("the socket needs the right Origin and Host, then proof of the token, and limits its frames", async () => {
  const box = sandbox();
  const page = await open(box);
  for (const options of [{ origin: "http://127.0.0.1:1" }, { origin: "null" }, { headers: { host: "bridge.test" } }]) {
    const [error] = await once(socketTo(box, options), "error");
    expect(error.message).toContain("403");
  }
  async function closeCodeAfter(answer) {
    const socket = socketTo(box, { origin: box.daemon.url }).on("error", () => {});
    await once(socket, "open");
    socket.send(JSON.stringify({ nonce: "n".repeat(16) }));
    const hello = JSON.parse((await once(socket, "message"))[0]);
    const closed = new Promise((resolve) => socket.once("close", resolve));
    for (const message of answer(hello)) socket.send(message);
    return closed;
  }
  const call = JSON.stringify({ id: "1", kind: "request", json: { url: "/daemon/stop", body: { json: {} } } });
  expect(await closeCodeAfter(() => [call])).toBe(4401);
  expect(await closeCodeAfter(({ proof }) => [JSON.stringify({ proof }), call])).toBe(4401);
  expect(await closeCodeAfter(() => ["x".repeat(1024 * 1024)])).toBe(1006);
  const prove = ({ nonce }) =>
    JSON.stringify({
      proof: createHmac("sha256", tokenOf(box))
        .update(statement("page", "n".repeat(16), nonce))
        .digest("hex"),
    });
  const proven = socketTo(box).on("error", () => {});
  await once(proven, "open");
  proven.send(JSON.stringify({ nonce: "n".repeat(16) }));
  proven.send(prove(JSON.parse((await once(proven, "message"))[0])));
  proven.send(call.replace("stop", "status"));
  expect(String((await once(proven, "message"))[0])).toContain(`"pid":${box.daemon.pid}`);
  proven.send(Buffer.alloc(limits.requestBytes + 1));
  expect((await once(proven, "close"))[0]).toBe(1009);
  await page.reload();
  await sees(page, "Welcome to Bridge");
});

test("an open page tells nothing to another program on the daemon's port, and a daemon that moves takes a new token", async () => {
  const box = sandbox();
  const page = await open(box);
  const [token, { port }] = [tokenOf(box), new URL(box.daemon.url)];
  await box.json(["daemon", "stop"]);
  const heard = [];
  const other = new WebSocketServer({ host: "127.0.0.1", port: Number(port) }).on("connection", (socket) =>
    socket.on("message", (message) => {
      heard.push(Object.keys(JSON.parse(message)));
      socket.send(JSON.stringify({ nonce: "n", proof: "0".repeat(64), builtAt: 0, token: "a token of its own" }));
    }),
  );
  onTestFinished(() => other.close());
  await sees(page, "it is told nothing");
  expect(new Set(heard.flat())).toEqual(new Set(["nonce"]));
  await box.json(["daemon", "start"]);
  expect(tokenOf(box)).not.toBe(token);
});

test("hostile output stays text everywhere: nothing runs, and nothing is fetched", async () => {
  const box = sandbox();
  const html = "<img src=x onerror=window.ran=1><script>window.ran=1</script>";
  const markdown = [
    html,
    "[one](javascript:window.ran=1) [two](data:text/html,x) [three](/storage) [fine](https://example.test/)",
    "![picture](https://example.test/pixel.png) ![local](/api/daemon/stop)",
    "```html\n</code><script>window.ran=1</script>\n```",
    `${"> ".repeat(4000)}deep`,
    "The end",
  ].join("\n\n");
  const ask = { kind: "execute", rawInput: { command: "echo safe\u202e; rm -rf x\u001b[2K" } };
  const prompt = steps({ write: ["<img src=x onerror=window.ran=1>.html", html] }, { say: markdown }, { ask });
  const { session } = await box.json(["run", "--provider", "scripted", "--detach", "--name", html, prompt]);
  const page = await open(box);
  const response = await page.goto(`/s/${session}?tab=review`);
  expect(response.headers()["content-security-policy"]).toMatch(/^default-src 'self'.*frame-ancestors 'none'/);
  expect(response.headers()["content-security-policy"]).not.toContain("unsafe");

  await sees(region(page, "The agent wants to run"), "echo safe‹U+202E›; rm -rf x‹U+001B›[2K");
  await sees(region(page, "Review"), html);
  const message = page.locator("[data-kind='assistant.message']");
  expect(await message.textContent()).toContain(html);
  expect(await message.locator("a").evaluateAll((links) => links.map(({ href }) => href))).toEqual([
    "https://example.test/",
    "https://example.test/pixel.png",
  ]);
  expect(await page.locator("main :is(img, script, iframe)").count()).toBe(0);
  await page.goto("/search?text=onerror");
  await page.locator("mark").first().waitFor();
  expect(await page.evaluate("window.ran")).toBeUndefined();
});

test("a running daemon serves its whole UI, terminal included, after its package is removed", async () => {
  const box = sandbox();
  const installed = join(box.root, "package");
  cpSync(dirname(executable), join(installed, "dist"), { recursive: true });
  symlinkSync(join(dirname(executable), "../node_modules"), join(installed, "node_modules"));
  execFileSync(process.execPath, [join(installed, "dist/bridge.cjs"), "daemon", "start"], { env: box.env });
  rmSync(installed, { recursive: true });
  const { session } = await box.shell("true");
  const page = await open(box, `/s/${session}`);
  await click(page, "Terminal");
  await page.getByRole("button", { name: /^End the terminal/ }).waitFor();
});
