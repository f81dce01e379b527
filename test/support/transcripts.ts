// Builders for the records that Claude Code and Codex write.

const timestamp = "2026-03-01T10:00:00.000Z";

export function jsonl(records) {
  return records.map((record) => `${JSON.stringify(record)}\n`).join("");
}

const record = (uuid, parentUuid) => ({ uuid, parentUuid, sessionId: "claude-1", cwd: "/gone/app", timestamp });
const user = (uuid, parent, content) => ({ ...record(uuid, parent), type: "user", message: { role: "user", content } });
const usage = { input_tokens: 10, cache_creation_input_tokens: 5, cache_read_input_tokens: 100, output_tokens: 7 };
const assistant = (uuid, parent, id, block, stop_reason) => ({
  ...record(uuid, parent),
  type: "assistant",
  message: { id, role: "assistant", model: "claude-test", content: [block], stop_reason, usage },
});

export const claudeLines = {
  record,
  user,
  say: (uuid, parent, text, reply = `msg-${uuid}`) =>
    assistant(uuid, parent, reply, { type: "text", text }, "end_turn"),
  call: (uuid, parent, id, reply) =>
    assistant(uuid, parent, reply, { type: "tool_use", id, name: "Bash", input: { command: `run ${id}` } }, "tool_use"),
  result: (uuid, parent, id, content) => user(uuid, parent, [{ type: "tool_result", tool_use_id: id, content }]),
};

const event = (payload) => ({ timestamp, type: "event_msg", payload });
const response = (payload) => ({ timestamp, type: "response_item", payload });
const item = (role, text) =>
  response({ type: "message", role, content: [{ type: role === "assistant" ? "output_text" : "input_text", text }] });

export const codexLines = {
  meta: (id = "codex-1", cwd = "/gone/app") => ({ timestamp, type: "session_meta", payload: { id, cwd } }),
  event,
  item,
  turn: (prompt, answer) => [
    item("user", prompt),
    event({ type: "user_message", message: prompt }),
    event({ type: "agent_message", message: answer }),
    item("assistant", answer),
    event({ type: "task_complete" }),
  ],
  tool: (call_id, cmd) => [
    response({ type: "function_call", call_id, name: "exec_command", arguments: JSON.stringify({ cmd }) }),
    response({ type: "function_call_output", call_id, output: "Process exited with code 0\nOutput:\nok" }),
  ],
  tokens: (calls) =>
    event({
      type: "token_count",
      info: {
        total_token_usage: { input_tokens: 100 * calls },
        last_token_usage: { input_tokens: 100, cached_input_tokens: 20, output_tokens: 5 },
      },
    }),
};
