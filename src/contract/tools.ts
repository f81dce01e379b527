/** The MCP server that Bridge hands each provider. */
export const toolServer = "bridge";

export const toolNames = ["delegate", "list_workers", "wait", "read_result", "follow_up", "adopt", "cancel"];
