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
import { blocksOf, countOf, type Fields, fieldsOf, nameOf, parseFields, stringOf, timeOf } from "./fields.ts";
import { derivedId, type Format, type Sink, type Step } from "./format.ts";

/** Records that hold no part of the conversation, or only what another record holds too. */
const bookkeeping = /^(session_meta|world_state|token_usage_record)$/;
const bookkeepingItems = /^(ghost_snapshot|compaction|compaction_summary)$/;
const bookkeepingEvents =
  /^(task_started|turn_started|thread_\w+|agent_reasoning\w*|context_compacted|\w+_(begin|end)|\w+_review_mode|item_\w+)$/;

/** How many messages may still be waiting for their second copy. */
const maxUnpaired = 50;

type Content = Pick<Step, "bodies"> & Partial<Step>;
type Source = "event" | "item";

/** Codex wraps what it adds in the user's name. Should the user type such a thing, its event still brings it in. */
function isInjected(text: string): boolean {
  const tag = /^\s*<([\w-]+)/.exec(text)?.[1];
  if (tag) return tag === "image" || text.trimEnd().endsWith(`</${tag}>`);
  return text === "</image>" || text.startsWith("# AGENTS.md instructions");
}

function readImage(url: unknown): EncodedFile[] {
  const text = stringOf(url) ?? "";
  const [prefix, mimeType] = /^data:([\w.+/-]{1,100});base64,/.exec(text) ?? [];
  return prefix && mimeType ? [{ mimeType, base64: text.slice(prefix.length) }] : [];
}

function readOutput(item: Fields): EntryBody {
  const raw = textOf(fieldsOf(item.output).content ?? item.output);
  // Older versions wrap a command's output in JSON; newer ones put a header above it.
  const wrapped = raw.startsWith('{"output"') ? parseFields(raw) : undefined;
  const stated = /^(?:Exit code:|Process exited with code) (\d{1,9})$/m.exec(raw.slice(0, 200))?.[1];
  const exitCode = countOf(fieldsOf(wrapped?.metadata).exit_code) ?? (stated ? Number(stated) : undefined);
  const text = typeof wrapped?.output === "string" ? wrapped.output : raw;
  return toolResult(item.call_id, text, { failed: Boolean(exitCode), exitCode });
}

function readUsage(usage: Fields): Usage {
  const input = countOf(usage.input_tokens);
  const cachedTokens = countOf(usage.cached_input_tokens);
  return {
    inputTokens: input === null ? null : Math.max(0, input - (cachedTokens ?? 0)),
    cachedTokens,
    outputTokens: countOf(usage.output_tokens),
    costUsd: null,
  };
}

/** A rollout is a flat log: each line follows the one before it, until a rollback. */
class Rollout {
  #lines = 0;
  #last: string | null = null;
  #model: string | undefined;
  #totalUsage = "";
  /** What came before each prompt of the active branch. */
  readonly #beforePrompts: (string | null)[] = [];
  #unpaired: { source: Source; role: string; text: string }[] = [];

  constructor(private readonly sink: Sink) {}

  read(record: Fields): boolean {
    const payload = fieldsOf(record.payload);
    // Few lines carry an id, but the file only ever grows, so a line's place in it serves as one.
    const id = String(++this.#lines);
    const content = this.#readContent(nameOf(record.type) ?? "", payload, id);
    if (!content) return false;
    if (content.bodies.length === 0 && !content.usage && !content.movesHead) return true;
    if (content.startsTurn) this.#beforePrompts.push(this.#last);
    this.sink.add({ id, parent: this.#last, at: timeOf(record.timestamp), ...content });
    this.#last = id;
    return true;
  }

  #readContent(type: string, payload: Fields, id: string): Content | undefined {
    if (type === "response_item") return this.#readItem(payload);
    if (type === "event_msg") return this.#readEvent(payload, id);
    if (type === "compacted") return { bodies: textBody("summary", payload.message) };
    if (type === "turn_context") this.#model = nameOf(payload.model) ?? this.#model;
    else if (!bookkeeping.test(type)) return undefined;
    return { bodies: [] };
  }

  #readItem(item: Fields): Content | undefined {
    const type = nameOf(item.type) ?? "";
    if (type === "message" && item.role === "assistant") return this.#answer("item", textOf(item.content));
    if (type === "message" && item.role === "user") {
      const blocks = blocksOf(item.content);
      const kinds = fieldsOf(item.internal_chat_message_metadata_passthrough).content_item_kinds;
      const isTyped = (text: string, index: number) => {
        const kind = Array.isArray(kinds) ? stringOf(kinds[index]) : undefined;
        return text !== "" && !isInjected(text) && (!kind || /^(user\.|unknown)/.test(kind));
      };
      const texts = blocks.map((block) => stringOf(block.text) ?? "").filter(isTyped);
      const images = blocks.flatMap((block) => readImage(block.image_url));
      return this.#prompt("item", texts, images);
    }
    if (type === "reasoning") return { bodies: textBody("assistant.thought", textOf(item.summary)) };
    if (type.endsWith("_output")) return { bodies: [readOutput(item)] };
    if (type.endsWith("_call")) {
      const name = item.name ?? type.replace(/_call$/, "");
      return { bodies: [toolCall(item.call_id ?? item.id, name, item.arguments ?? item.input ?? item.action)] };
    }
    return type === "message" || bookkeepingItems.test(type) ? { bodies: [] } : undefined;
  }

  #readEvent(event: Fields, id: string): Content | undefined {
    const type = nameOf(event.type) ?? "";
    const item = fieldsOf(event.item);
    if (type === "user_message") {
      const images = Array.isArray(event.images) ? event.images.flatMap(readImage) : [];
      return this.#prompt("event", [stringOf(event.message) ?? ""], images);
    }
    if (type === "item_completed" && item.type === "UserMessage") {
      const texts = blocksOf(item.content).flatMap((block) => stringOf(block.text) ?? []);
      return this.#prompt("event", texts, []);
    }
    if (type === "agent_message") return this.#answer("event", stringOf(event.message) ?? "");
    if (type === "token_count") return this.#count(fieldsOf(event.info), id);
    if (type === "turn_aborted") return { bodies: [turnEnded("interrupted")] };
    if (type === "task_complete" || type === "turn_complete") {
      this.#unpaired = [];
      return { bodies: [event.error ? turnFailed(fieldsOf(event.error).message) : turnEnded("completed")] };
    }
    if (type === "thread_rolled_back") return this.#rollBack(countOf(event.num_turns) ?? 0);
    if (type === "thread_name_updated") this.sink.about.title = nameOf(event.thread_name) ?? this.sink.about.title;
    return bookkeepingEvents.test(type) ? { bodies: [] } : undefined;
  }

  #prompt(source: Source, texts: string[], images: EncodedFile[]): Content {
    const text = texts.join("\n");
    if ((!text && images.length === 0) || this.#isSecondCopy(source, "user", text)) return { bodies: [] };
    const bodies = userMessage(this.sink, texts, images);
    return { bodies, startsTurn: bodies.length > 0 };
  }

  #answer(source: Source, text: string): Content {
    if (this.#isSecondCopy(source, "assistant", text)) return { bodies: [] };
    return { bodies: textBody("assistant.message", text) };
  }

  /** Codex writes most messages twice, as an event and as a response item, in either order. */
  #isSecondCopy(source: Source, role: string, whole: string): boolean {
    const text = derivedId(whole.replace(/\s+/g, ""));
    const first = this.#unpaired.findIndex(
      (each) => each.source !== source && each.role === role && each.text === text,
    );
    if (first === -1) this.#unpaired = [...this.#unpaired.slice(-maxUnpaired), { source, role, text }];
    else this.#unpaired.splice(first, 1);
    return first !== -1;
  }

  #count(info: Fields, id: string): Content {
    // The same count is written again whenever the rate limits change.
    const total = JSON.stringify(info.total_token_usage ?? id);
    if (!info.last_token_usage || total === this.#totalUsage) return { bodies: [] };
    this.#totalUsage = total;
    return { bodies: [], reply: id, usage: readUsage(fieldsOf(info.last_token_usage)), model: this.#model };
  }

  #rollBack(turns: number): Content {
    const undone = this.#beforePrompts.splice(Math.max(0, this.#beforePrompts.length - turns));
    if (undone.length === 0) return { bodies: [] };
    this.#last = undone[0] ?? null;
    return { bodies: [], movesHead: "always" };
  }
}

export const codex: Format = {
  recognize(record) {
    const { id, cwd } = fieldsOf(record.payload);
    const providerSession = nameOf(id);
    if (record.type !== "session_meta" || !providerSession) return undefined;
    return { session: derivedId("codex", providerSession), provider: "codex", providerSession, folder: nameOf(cwd) };
  },

  reader(sink) {
    const rollout = new Rollout(sink);
    return (record) => rollout.read(record);
  },
};
