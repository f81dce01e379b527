import { createHash } from "node:crypto";
import type { Attachment, EntryBody } from "../contract/entries.ts";
import { limits } from "../contract/limits.ts";
import { clip } from "../system/clipped-text.ts";
import { blocksOf, type Fields, fieldsOf, nameOf, parseFields, stringOf } from "./fields.ts";
import type { Sink } from "./format.ts";

const maxImageBytes = 8 * 1024 * 1024;
const maxTitleLength = 200;

function clipped(text: string): string {
  return clip(text, limits.entryTextBytes);
}

export function textBody(kind: "assistant.message" | "assistant.thought" | "summary", text: unknown): EntryBody[] {
  return typeof text === "string" && text.trim() ? [{ kind, text: clipped(text), data: {} }] : [];
}

/** The text of a message's blocks, with a mark in place of each block of another type. */
export function textOf(content: unknown): string {
  return blocksOf(content)
    .map((block) => (typeof block.text === "string" ? block.text : `[${nameOf(block.type) ?? "unknown"}]`))
    .join("\n");
}

export type EncodedFile = { mimeType: string; base64: string };

export function userMessage(sink: Sink, texts: string[], files: EncodedFile[]): EntryBody[] {
  const attachments: Attachment[] = [];
  const notes: string[] = [];
  for (const { mimeType, base64 } of files) {
    const bytes = Buffer.byteLength(base64, "base64");
    if (bytes > maxImageBytes) {
      notes.push(`[${mimeType} of ${bytes} bytes, too large to keep]`);
      continue;
    }
    const content = Buffer.from(base64, "base64");
    const sha256 = createHash("sha256").update(content).digest("hex");
    sink.attach({ sha256, content });
    attachments.push({ name: `attachment-${attachments.length + 1}`, mimeType, bytes: content.length, sha256 });
  }
  const text = clipped([...texts, ...notes].join("\n"));
  if (attachments.length > 0) return [{ kind: "user.message", text, data: { attachments } }];
  return text.trim() ? [{ kind: "user.message", text, data: {} }] : [];
}

function subjectOf(input: Fields): string | undefined {
  const subject = input.command ?? input.cmd ?? input.file_path ?? input.pattern ?? input.query ?? input.description;
  return Array.isArray(subject) ? subject.filter(stringOf).join(" ") : stringOf(subject);
}

/** `input` is the arguments, their JSON, or free text such as a patch. */
export function toolCall(call: unknown, name: unknown, input: unknown): EntryBody {
  const tool = nameOf(name) ?? "tool";
  const fields = typeof input === "string" ? parseFields(input) : fieldsOf(input);
  const json = typeof input === "string" && fields ? input : JSON.stringify(input ?? {});
  const subject = subjectOf(fields ?? {});
  const path = nameOf(fields?.file_path);
  return {
    kind: "tool.call",
    text: subject ? `${tool} ${subject.slice(0, maxTitleLength)}` : tool,
    data: { call: nameOf(call) ?? "", tool, input: clipped(json), ...(path && { paths: [path] }) },
  };
}

export function toolResult(call: unknown, text: string, outcome: { failed: boolean; exitCode?: number }): EntryBody {
  const status = outcome.failed ? "failed" : "completed";
  return {
    kind: "tool.result",
    text: clipped(text),
    data: { call: nameOf(call) ?? "", status, exitCode: outcome.exitCode },
  };
}

export function turnEnded(state: "completed" | "interrupted"): EntryBody {
  return { kind: "turn.ended", data: { state } };
}

export function turnFailed(message: unknown): EntryBody {
  const failure = { kind: "provider", message: nameOf(message) ?? "The provider failed." } as const;
  return { kind: "turn.ended", data: { state: "failed", failure } };
}
