import { once } from "node:events";
import { createServer } from "node:http";
import { text as readText } from "node:stream/consumers";
import { wireFormatOf } from "./model-formats.ts";

const sideReply = { text: '{"title":"Side reply"}' };

/**
 * A language model on loopback that plays scripts. A step is `{text}`, `{text, hang: true}`, `{tool, input}` or
 * `{status}`, or a function from the request's JSON to one. Providers also make requests of their own (titles), so
 * a reply is chosen from the request: the newest script that it names, at the step that its tool results have reached.
 */
export class ModelServer {
  /** The body of every request, as JSON: the ground truth of what a model saw. */
  requests = [];
  url = "";
  #scripts = [];
  #cues = [];
  #played = [];
  #server = createServer((request, response) => void this.#answer(request, response).catch(() => response.destroy()));

  static async start() {
    const model = new ModelServer();
    // As everyone's proxy, it refuses whatever would have left the machine.
    model.#server.on("connect", (_, socket) => socket.on("error", () => {}).end("HTTP/1.1 403 Forbidden\r\n\r\n"));
    await once(model.#server.listen(0, "127.0.0.1"), "listening");
    model.url = `http://127.0.0.1:${model.#server.address().port}`;
    return model;
  }

  /** Returns the words that a prompt must hold to play these steps. */
  script(...steps) {
    return `play-${this.#scripts.push(steps)}-now`;
  }

  /** Plays these steps for a prompt that Bridge words itself. */
  cue(words, ...steps) {
    this.#cues.push({ words, steps });
  }

  /** The requests that named `words`. */
  saw(words) {
    return this.requests.filter((body) => body.includes(words));
  }

  /** The newest of them that was a step of the conversation, not a provider's request of its own. */
  lastSaw(words) {
    return this.#played.findLast((body) => body.includes(words));
  }

  close() {
    this.#server.closeAllConnections();
    this.#server.close();
  }

  #stepFor(format, body, raw) {
    let steps;
    let reached = 0;
    for (const { text = "", isResult } of format.userParts(body)) {
      const named = this.#scripts[[...text.matchAll(/play-(\d+)-now/g)].at(-1)?.[1] - 1];
      const chosen = this.#cues.findLast(({ words }) => text.includes(words))?.steps ?? named;
      if (isResult) reached++;
      else if (chosen) [steps, reached] = [chosen, 0];
    }
    if (!steps || !format.offersTools(body)) return sideReply;
    this.#played.push(raw);
    const step = steps[reached] ?? { text: "The script is over." };
    return typeof step === "function" ? step(raw) : step;
  }

  async #answer(request, response) {
    const json = (status, value) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(value));
    const raw = await readText(request);
    const format = request.url.startsWith("/") && wireFormatOf(request.url);
    if (/count_?tokens/i.test(request.url)) return json(200, { input_tokens: 100, totalTokens: 100 });
    if (!format) return json(404, { error: { message: "not a model call" } });
    const id = this.requests.push(raw);
    const body = JSON.parse(raw);
    const step = this.#stepFor(format, body, raw);
    if (step.status) {
      const type = step.status === 429 ? "rate_limit_error" : "authentication_error";
      return json(step.status, { type: "error", error: { type, code: step.status, message: "scripted failure" } });
    }
    if (!format.streams(body, request.url)) return json(200, format.whole(step, id, body));
    const { opening, closing } = format.events(step, id, body);
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of [...opening, ...(step.hang ? [] : closing)]) {
      response.write(`${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
    }
    if (!step.hang) response.end();
  }
}
