import type { EntryBody, Usage } from "../contract/entries.ts";
import {
  type EncodedFile,
  textBody,
  textOf,
  toolCall,
  toolResult,
  turnEnded,
  turnFailed,
  userMessage,
} from "./bodies.ts";
import { blocksOf, countOf, type Fields, fieldsOf, nameOf, stringOf, timeOf } from "./fields.ts";
import { derivedId, type Format, type Sink, type Step } from "./format.ts";

/** Records that Claude Code keeps for itself. They hold no part of the conversation, so leaving them out skips nothing. */
const bookkeeping =
  /^(system|progress|queue-operation|file-history-.+|last-prompt|api-request.*|tools-used|cost-state|mode|permission-mode|atis-latch|tag|agent-.+|pr-link|worktree-state|attribution-snapshot|content-replacement)$/;

/** Text that Claude Code puts in the user's mouth. */
const injected =
  /^\s*<(system-reminder|local-command-\w+|task-notification|ide_\w+|bash-std(?:out|err)|user-prompt-submit-hook)>/;
const interruption = /^\[Request interrupted by user/;

type Content = Pick<Step, "bodies"> & Partial<Step>;

function between(text: string, tag: string): string | undefined {
  const start = text.indexOf(`<${tag}>`);
  const end = text.indexOf(`</${tag}>`, start);
  return start === -1 || end === -1 ? undefined : text.slice(start + tag.length + 2, end);
}

/** What the user typed to produce `text`, which may be nothing. */
function asTyped(text: string): string {
  if (text.startsWith("<command-")) {
    return `${between(text, "command-name") ?? ""} ${between(text, "command-args") ?? ""}`.trim();
  }
  if (text.startsWith("<bash-input>")) return `!${between(text, "bash-input") ?? ""}`;
  let rest = text;
  for (let tag = injected.exec(rest)?.[1]; tag; tag = injected.exec(rest)?.[1]) {
    const end = rest.indexOf(`</${tag}>`);
    if (end === -1) break;
    rest = rest.slice(end + tag.length + 3).trimStart();
  }
  return rest;
}

function readPrompt(sink: Sink, blocks: Fields[]): EntryBody[] {
  const texts = blocks.map((block) => asTyped(stringOf(block.text) ?? "")).filter(Boolean);
  if (texts.length === 1 && interruption.test(texts[0] ?? "")) return [turnEnded("interrupted")];
  const files = blocks.flatMap((block): EncodedFile[] => {
    const { type, media_type, data } = fieldsOf(block.source);
    return type === "base64" ? [{ mimeType: nameOf(media_type) ?? "image/png", base64: stringOf(data) ?? "" }] : [];
  });
  return userMessage(sink, texts, files);
}

function readUser(sink: Sink, record: Fields): Content {
  const { content } = fieldsOf(record.message);
  if (record.isCompactSummary === true) return { bodies: textBody("summary", textOf(content)) };
  if (record.isMeta === true) return { bodies: [] };
  const blocks = blocksOf(content);
  const results = blocks
    .filter((block) => block.type === "tool_result")
    .map((block) => toolResult(block.tool_use_id, textOf(block.content), { failed: block.is_error === true }));
  const prompt = readPrompt(sink, blocks);
  return { bodies: [...results, ...prompt], startsTurn: results.length === 0 && prompt[0]?.kind === "user.message" };
}

function readUsage(usage: Fields): Usage | undefined {
  const input = countOf(usage.input_tokens);
  const outputTokens = countOf(usage.output_tokens);
  if (input === null && outputTokens === null) return undefined;
  return {
    inputTokens: input === null ? null : input + (countOf(usage.cache_creation_input_tokens) ?? 0),
    cachedTokens: countOf(usage.cache_read_input_tokens),
    outputTokens,
    costUsd: null,
  };
}

function readBlock(block: Fields): EntryBody[] {
  const type = stringOf(block.type) ?? "";
  if (type === "thinking") return textBody("assistant.thought", block.thinking);
  if (type.endsWith("tool_use")) return [toolCall(block.id, block.name, block.input)];
  if (type.endsWith("tool_result")) return [toolResult(block.tool_use_id, textOf(block.content), { failed: false })];
  return textBody("assistant.message", block.text);
}

function readAssistant(record: Fields): Content {
  const message = fieldsOf(record.message);
  if (record.isApiErrorMessage === true) return { bodies: [turnFailed(textOf(message.content))] };
  // Claude Code writes replies of its own, such as "No response requested.", under this name.
  if (message.model === "<synthetic>") return { bodies: [] };
  const bodies = blocksOf(message.content).flatMap(readBlock);
  return {
    bodies,
    reply: nameOf(message.id) ?? nameOf(record.uuid),
    usage: readUsage(fieldsOf(message.usage)),
    model: nameOf(message.model),
    isFinal: bodies.at(-1)?.kind === "assistant.message" && message.stop_reason !== "tool_use",
  };
}

function readContent(sink: Sink, record: Fields): Content | undefined {
  const type = nameOf(record.type) ?? "";
  if (type === "user" || type === "assistant") {
    if (blocksOf(fieldsOf(record.message).content).length === 0) return undefined;
    return type === "user" ? readUser(sink, record) : readAssistant(record);
  }
  if (type === "attachment") {
    // What the user types while a turn runs is recorded only here.
    const { type: kind, prompt } = fieldsOf(record.attachment);
    return { bodies: kind === "queued_command" ? readPrompt(sink, blocksOf(prompt)) : [] };
  }
  if (type === "custom-title") sink.about.title = nameOf(record.customTitle) ?? sink.about.title;
  else if (type === "ai-title" || type === "summary") sink.about.title ??= nameOf(record.aiTitle ?? record.summary);
  else if (!bookkeeping.test(type)) return undefined;
  return { bodies: [] };
}

/** Claude Code's transcripts: records linked by `uuid` and `parentUuid`. */
export const claude: Format = {
  recognize(record) {
    const providerSession = nameOf(record.sessionId);
    if (!providerSession || !nameOf(record.uuid) || !(record.message || "parentUuid" in record)) return undefined;
    return {
      session: derivedId("claude", providerSession),
      provider: "claude",
      providerSession,
      isSubagent: record.isSidechain === true,
    };
  },

  reader: (sink) => (record) => {
    const content = readContent(sink, record);
    const id = nameOf(record.uuid);
    if (!id) return content?.bodies.length === 0;
    sink.about.folder ??= nameOf(record.cwd);
    sink.add({
      id,
      parent: nameOf(record.parentUuid) ?? nameOf(record.logicalParentUuid) ?? null,
      at: timeOf(record.timestamp),
      movesHead: record.isSidechain === true ? "never" : undefined,
      // A record of an unknown type still joins its parent to its children.
      bodies: [],
      ...content,
    });
    return content !== undefined;
  },
};
