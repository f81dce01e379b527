import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { COMMON_ERROR_STATUSES } from "@orpc/openapi";
import { OpenAPIHandler } from "@orpc/openapi/node";
import type { AnyRouter, ORPCError } from "@orpc/server";
import { RequestLimitHandlerPlugin } from "@orpc/server/plugins";
import { z } from "zod";
import { callerHeader } from "../contract/caller.ts";
import { BridgeError, errorCodes } from "../contract/errors.ts";
import { inMiB, limits } from "../contract/limits.ts";
import type { Log } from "../system/log.ts";
import { bearerOf, checkOrigin, checkToken } from "./guard.ts";
import { WebFiles } from "./page/files.ts";
import { toWireError } from "./router.ts";

export type Site = {
  router: AnyRouter;
  token: string;
  log: Log;
  /** Answers `/mcp`, which has credentials of its own. */
  mcp(request: IncomingMessage, response: ServerResponse): Promise<void>;
};

const Caller = z.object({ cwd: z.string(), env: z.record(z.string(), z.string()), request: z.string() }).partial();
const Issue = z.looseObject({ path: z.array(z.unknown()), message: z.string() });
const Issues = z.object({ issues: z.array(Issue) });

/** Room for the largest environment that Linux lets a process start with. */
const maxHeaderSize = 4 * 1024 * 1024;

const errorStatuses: Record<string, number> = {
  ...COMMON_ERROR_STATUSES,
  ...Object.fromEntries(Object.entries(errorCodes).map(([code, { status }]) => [code, status])),
};

function callerOf({ headers }: IncomingMessage): z.infer<typeof Caller> {
  const header = headers[callerHeader];
  try {
    return typeof header === "string" ? Caller.parse(JSON.parse(Buffer.from(header, "base64").toString())) : {};
  } catch {
    throw new BridgeError("usage", `The ${callerHeader} header is malformed.`, "Send base64 of {cwd, env} as JSON.");
  }
}

function describeIssue({ path, message, code, origin, minimum, inclusive }: z.infer<typeof Issue>): string {
  const name = path.join(".") || "input";
  if (code !== "too_small") return `${name}: ${message}.`;
  if (origin === "number") return `${name} must be ${inclusive ? "at least" : "more than"} ${minimum}.`;
  return minimum === 1 ? `${name} must not be empty.` : `${name}: ${message}.`;
}

/** Gives the framework's own refusals the same shape as Bridge's. */
function errorBody({ code, message, data, cause }: ORPCError<string, unknown>) {
  const hint = z.object({ hint: z.string() }).safeParse(data).data?.hint;
  if (hint !== undefined) return { error: { code, message, hint } };
  if (code === "PAYLOAD_TOO_LARGE") {
    return {
      error: { code: "too_large", message: `A request may hold ${inMiB(limits.requestBytes)}.`, hint: "Send less." },
    };
  }
  if (code !== "BAD_REQUEST") return { error: { code: "internal", message, hint: "See bridge.log." } };
  const [issue] = Issues.safeParse(cause).data?.issues ?? [];
  return {
    error: {
      code: "usage",
      message: issue ? describeIssue(issue) : message,
      hint: "Correct that value and try again.",
    },
  };
}

function sendJson(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
}

export function createHttpServer({ router, token, log, mcp }: Site): Server & { endStreams(): void } {
  const handler = new OpenAPIHandler(router, {
    plugins: [new RequestLimitHandlerPlugin({ maxBodySize: limits.requestBytes })],
    errorStatuses,
    errorResponseBodyEncoder: errorBody,
    sendStandardResponse: { eventStream: { keepAlive: { interval: 30_000 } } },
  });
  const page = new WebFiles();
  const open = new Set<AbortController>();

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    checkOrigin(request);
    const [path = ""] = (request.url ?? "").split("?");
    if (path === "/health") return sendJson(response, 200, { ok: true });
    if (path === "/mcp") return mcp(request, response);
    if (path.startsWith("/api/")) {
      checkToken(bearerOf(request), token);
      const closed = new AbortController();
      open.add(closed);
      response.on("close", () => {
        open.delete(closed);
        closed.abort();
      });
      const context = { ...callerOf(request), closed: closed.signal };
      if ((await handler.handle(request, response, { prefix: "/api", context })).matched) return;
    } else if (page.serve(request, path, response)) return;
    throw new BridgeError("not_found", "Bridge has nothing at that address.", "Procedures are `POST /api/AREA/NAME`.");
  }

  const server = createServer({ maxHeaderSize }, (request, response) => {
    answer(request, response).catch((error) => {
      const failure = toWireError(error, log);
      if (response.headersSent) response.destroy();
      else sendJson(response, errorStatuses[failure.code] ?? 500, errorBody(failure));
    });
  });
  server.maxConnections = limits.connections;
  return Object.assign(server, {
    endStreams() {
      for (const closed of open) closed.abort();
    },
  });
}
