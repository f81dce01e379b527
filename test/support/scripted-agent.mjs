// An ACP program that does exactly what its prompt says, for what no real provider can be made to do on demand:
// print garbage, hang, die mid-turn or stream at a set rate. It is written from the protocol, without the SDK.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { appendFileSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

const { AGENT_START, AGENT_LOG } = process.env;
const waiting = new Map();
let lastId = 0;
let sessionId;
let mcp;
let cancel = new AbortController();

const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
const update = (fields) => send({ method: "session/update", params: { sessionId, update: fields } });
const say = (text) => update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });
const pause = (ms) => sleep(ms, null, { signal: cancel.signal }).catch(() => {});

function request(method, params) {
  send({ id: ++lastId, method, params: { sessionId, ...params } });
  return new Promise((resolve) => waiting.set(lastId, resolve));
}

const actions = {
  say,
  sleep: pause,
  write: ([path, content]) => writeFileSync(path, content),
  env: (name) => say(process.env[name] ?? "unset"),
  print: (text) => process.stdout.write(`${text}\n`),
  endlessLine: (megabytes) => process.stdout.write("x".repeat(megabytes * 2 ** 20)),
  stderr: (text) => process.stderr.write(`${text}\n`),
  exit: (code) => process.exit(code),
  deaf: () => new Promise(() => {}),
  mcpCredential: () => say(JSON.stringify({ url: mcp.url, authorization: mcp.headers[0].value })),
  saveCredential: (path) => writeFileSync(path, mcp.headers[0].value.replace("Bearer ", "")),
  /** Leaves a process in a session of its own, as providers do with commands. */
  orphan: () => say(String(spawn("sleep", ["600"], { detached: true, stdio: "ignore" }).pid)),
  /** Each chunk is the time at which it was sent. */
  async stream({ chunks, everyMs }) {
    for (let sent = 0; sent < chunks && !cancel.signal.aborted; sent++) {
      say(`${performance.timeOrigin + performance.now()} `);
      await pause(everyMs);
    }
  },
  async ask({ overtaken, ...call }) {
    const toolCallId = randomUUID();
    if (overtaken) setTimeout(() => update({ sessionUpdate: "tool_call_update", toolCallId, ...overtaken }), 100);
    const options = ["allow_always", "allow_once", "reject_once"].map((kind) => ({ optionId: kind, kind, name: kind }));
    const began = performance.now();
    const { outcome } = await request("session/request_permission", {
      toolCall: { toolCallId, title: "call", ...call },
      options,
    });
    const content = [{ type: "content", content: { type: "text", text: String(performance.now() - began) } }];
    const status = outcome.optionId === "allow_once" ? "completed" : "failed";
    update({ sessionUpdate: "tool_call_update", toolCallId, status, content });
    say(`${outcome.optionId ?? outcome.outcome} `);
  },
  async tool([name, input]) {
    const headers = {
      authorization: mcp.headers[0].value,
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
    };
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: input } });
    const text = await (await fetch(mcp.url, { method: "POST", headers, body })).text();
    const { result, error } = JSON.parse(/^data: (.*)$/m.exec(text)?.[1] ?? text);
    say(`${result?.content[0].text ?? error.message}\n`);
  },
};

const methods = {
  async initialize() {
    if (AGENT_START === "hang") await new Promise(() => {});
    return {
      protocolVersion: 1,
      agentCapabilities: { mcpCapabilities: { http: true }, sessionCapabilities: { resume: {} } },
    };
  },
  "session/new"({ mcpServers }) {
    [sessionId, mcp] = [randomUUID(), mcpServers[0]];
    return { sessionId };
  },
  "session/resume"(params) {
    if (AGENT_START === "forgetful") throw new Error("no such session");
    [sessionId, mcp] = [params.sessionId, params.mcpServers[0]];
    return {};
  },
  "session/cancel": () => cancel.abort(),
  async "session/prompt"({ prompt }) {
    if (AGENT_LOG) appendFileSync(AGENT_LOG, `${JSON.stringify({ sessionId, prompt })}\n`);
    cancel = new AbortController();
    const script = /^steps:(.*)/m.exec(prompt.at(-1).text)?.[1];
    for (const step of script ? JSON.parse(script) : [{ say: "ok" }]) {
      if (cancel.signal.aborted) break;
      const [[name, argument]] = Object.entries(step);
      await actions[name](argument);
    }
    const usage = { inputTokens: 100, outputTokens: 10, totalTokens: 110 };
    return { stopReason: cancel.signal.aborted ? "cancelled" : "end_turn", usage };
  },
};

createInterface({ input: process.stdin })
  .on("line", async (line) => {
    const { id, method, params, result } = JSON.parse(line);
    if (!method) return waiting.get(id)?.(result);
    try {
      const answer = await methods[method](params);
      if (id !== undefined) send({ id, result: answer });
    } catch (error) {
      send({ id, error: { code: -32603, message: error.message } });
    }
  })
  .on("close", () => process.exit(0));
