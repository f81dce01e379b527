// The three model APIs that the providers speak. In each, a call uses 1,000 new input tokens, 200 cached and 50 output.

const chunksOf = (text) => text.match(/\S+\s*|\s+/g) ?? [];
const asParts = (content) => (typeof content === "string" ? [{ text: content }] : (content ?? []));

const anthropic = {
  userParts: ({ messages }) =>
    messages
      .filter(({ role }) => role === "user")
      .flatMap(({ content }) => asParts(content))
      .map(({ text, type }) => ({ text, isResult: type === "tool_result" })),
  offersTools: ({ tools }) => tools?.length > 0,
  streams: ({ stream }) => stream,
  whole({ tool, input, text }, id, { model }) {
    const block = tool ? { type: "tool_use", id: `toolu_${id}`, name: tool, input } : { type: "text", text };
    const usage = {
      input_tokens: 1000,
      cache_read_input_tokens: 200,
      cache_creation_input_tokens: 0,
      output_tokens: 50,
    };
    const stop_reason = tool ? "tool_use" : "end_turn";
    return { id: `msg_${id}`, type: "message", role: "assistant", model, content: [block], stop_reason, usage };
  },
  events(step, id, body) {
    const { content, stop_reason, ...message } = anthropic.whole(step, id, body);
    const deltas = step.tool
      ? [{ type: "input_json_delta", partial_json: JSON.stringify(step.input) }]
      : chunksOf(step.text).map((text) => ({ type: "text_delta", text }));
    const empty = { ...content[0], ...(step.tool ? { input: {} } : { text: "" }) };
    return {
      opening: [
        { type: "message_start", message: { ...message, content: [], stop_reason: null } },
        { type: "content_block_start", index: 0, content_block: empty },
        ...deltas.map((delta) => ({ type: "content_block_delta", index: 0, delta })),
      ],
      closing: [
        { type: "content_block_stop", index: 0 },
        { type: "message_delta", delta: { stop_reason }, usage: message.usage },
        { type: "message_stop" },
      ],
    };
  },
};

const openAiResponses = {
  userParts: ({ input }) =>
    input.flatMap(({ type, role, content }) => {
      if (type?.endsWith("_call_output")) return [{ isResult: true }];
      return role === "user" ? asParts(content) : [];
    }),
  offersTools: ({ text, tools, input }) =>
    !text?.format && [{ tools }, ...input].some((item) => item.tools?.length > 0),
  streams: () => true,
  events({ tool, namespace, input, text }, id) {
    const call = { id: `call_item_${id}`, call_id: `call_${id}`, name: tool, namespace };
    const message = { type: "message", id: `msg_${id}`, role: "assistant" };
    const toolItem =
      typeof input === "string"
        ? { type: "custom_tool_call", ...call, input }
        : { type: "function_call", ...call, arguments: JSON.stringify(input) };
    const item = tool ? toolItem : { ...message, content: [{ type: "output_text", text }] };
    const place = { item_id: message.id, output_index: 0, content_index: 0 };
    const streamed = tool
      ? []
      : [
          { type: "response.output_item.added", output_index: 0, item: { ...message, content: [] } },
          ...chunksOf(text).map((delta) => ({ type: "response.output_text.delta", ...place, delta })),
        ];
    const details = { input_tokens_details: { cached_tokens: 200 }, output_tokens_details: { reasoning_tokens: 0 } };
    const usage = { input_tokens: 1200, output_tokens: 50, total_tokens: 1250, ...details };
    return {
      opening: [{ type: "response.created", response: { id: `resp_${id}` } }, ...streamed],
      closing: [
        { type: "response.output_item.done", output_index: 0, item },
        { type: "response.completed", response: { id: `resp_${id}`, usage } },
      ],
    };
  },
};

const candidate = (parts, more = {}) => ({ candidates: [{ index: 0, content: { role: "model", parts }, ...more }] });

const gemini = {
  userParts: ({ contents }) =>
    contents
      .filter(({ role }) => role === "user")
      .flatMap(({ parts }) => parts)
      .map(({ text, functionResponse }) => ({ text, isResult: functionResponse !== undefined })),
  offersTools: ({ tools }) => tools?.some(({ functionDeclarations }) => functionDeclarations?.length > 0),
  streams: (_, url) => url.includes("stream"),
  whole: ({ tool, input, text }) => ({
    ...candidate([tool ? { functionCall: { name: tool, args: input } } : { text }], { finishReason: "STOP" }),
    usageMetadata: {
      promptTokenCount: 1200,
      cachedContentTokenCount: 200,
      candidatesTokenCount: 50,
      totalTokenCount: 1250,
    },
  }),
  events(step) {
    if (!step.hang) return { opening: [], closing: [gemini.whole(step)] };
    return { opening: chunksOf(step.text).map((text) => candidate([{ text }])), closing: [] };
  },
};

export function wireFormatOf(url) {
  if (/\/messages(\?|$)/.test(url)) return anthropic;
  if (/\/responses(\?|$)/.test(url)) return openAiResponses;
  return /generateContent/i.test(url) ? gemini : undefined;
}
