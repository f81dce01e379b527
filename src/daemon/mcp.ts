import type { IncomingMessage, ServerResponse } from "node:http";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import type { ZodObject } from "zod";
import { version } from "../contract/build.ts";
import { BridgeError } from "../contract/errors.ts";
import type { SessionId } from "../contract/ids.ts";
import { type ToolInput, toolNames, toolServer, tools } from "../contract/tools.ts";
import type { Core } from "../controller/core.ts";
import { callTool } from "../controller/workers/tools.ts";
import { bearerOf } from "./guard.ts";

/** Git's and the system's own messages may name commits and paths, which are not for a model. */
function forModel(core: Core, error: unknown): string {
  if (error instanceof BridgeError && error.code !== "git") return `${error.message} ${error.hint}`;
  core.log.warn({ err: error }, "bridge: a tool call failed");
  return "Bridge could not do that. Tell the user, who can see why in bridge.log.";
}

function serverFor(core: Core, session: SessionId, signal: AbortSignal): McpServer {
  const server = new McpServer({ name: toolServer, version }, { capabilities: { tools: { listChanged: false } } });
  for (const name of toolNames) {
    const inputSchema: ZodObject = tools[name].input;
    server.registerTool(name, { description: tools[name].description, inputSchema }, async (parsed) => {
      const input = parsed as ToolInput<typeof name>;
      try {
        return { content: [{ type: "text", text: await callTool(core, { session, name, input, signal }) }] };
      } catch (error) {
        return { isError: true, content: [{ type: "text", text: forModel(core, error) }] };
      }
    });
  }
  return server;
}

/** Stateless: each request is answered as the session whose credential it carries. */
export async function serveMcp(core: Core, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const session = core.providers.sessionOf(bearerOf(request));
  if (!session) throw new BridgeError("unauthorized", "That is no session's credential.", "Only providers call /mcp.");
  const closed = new AbortController();
  response.on("close", () => closed.abort());
  await toNodeHandler(createMcpHandler(() => serverFor(core, session, closed.signal)))(request, response);
}
