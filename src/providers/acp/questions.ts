import type { CreateElicitationRequest, CreateElicitationResponse } from "@agentclientprotocol/sdk/unstable";
import type { Question, Request } from "../../contract/agents.ts";
import type { Reply } from "../provider.ts";
import { field, textField } from "./tool-calls.ts";

type Choice = { value: string; label: string };

/** One question of a form. `freeKey` is the field that takes an answer outside its choices. */
type FormField = { key: string; type: unknown; text: string; choices: Choice[]; freeKey?: string; required: boolean };

const freeSuffixes = ["_custom", "_note"];

function listField(value: unknown, ...path: string[]): unknown[] {
  const found = field(value, ...path);
  return Array.isArray(found) ? found : [];
}

function choicesOf(property: unknown): Choice[] {
  const schema = field(property, "items") ?? property;
  return ["oneOf", "anyOf", "enum"].flatMap((key) =>
    listField(schema, key).map((option) => {
      const value = textField(option) ?? textField(option, "const") ?? "";
      return { value, label: textField(option, "title") ?? value };
    }),
  );
}

function fieldsOf(request: CreateElicitationRequest): FormField[] {
  const properties = Object.entries(field(request, "requestedSchema", "properties") ?? {});
  const keys = properties.map(([key]) => key);
  const freeKeyOf = (key: string) => freeSuffixes.map((suffix) => key + suffix).find((free) => keys.includes(free));
  const asked = properties.filter(([key]) => !keys.some((other) => freeKeyOf(other) === key));
  return asked.map(([key, property]) => {
    const [title, description] = [textField(property, "title"), textField(property, "description")];
    const wordings = [title, description, asked.length === 1 ? request.message : undefined];
    return {
      key,
      type: field(property, "type"),
      // Providers put the question in different places, and a short heading in the others.
      text: wordings.find((wording) => wording?.includes("?")) ?? description ?? title ?? request.message,
      choices: choicesOf(property),
      freeKey: freeKeyOf(key),
      required: listField(request, "requestedSchema", "required").includes(key),
    };
  });
}

export function toQuestionRequest(request: CreateElicitationRequest): Request {
  const questions = fieldsOf(request).map(
    ({ text, choices, type }): Question => ({ text, options: choices.map((c) => c.label), multiple: type === "array" }),
  );
  if (questions.length === 0) questions.push({ text: request.message, options: [], multiple: false });
  return { kind: "question", title: questions.map((question) => question.text).join(" "), questions };
}

function fill({ key, type, choices, freeKey, required }: FormField, answer: string) {
  const choose = (text: string) =>
    choices.find(({ label }) => label.toLowerCase() === text.trim().toLowerCase())?.value;
  const whole = choose(answer);
  const picked = whole === undefined && type === "array" ? answer.split(",").map(choose) : [whole];
  if (picked.every((value) => value !== undefined)) return { [key]: type === "array" ? picked : (whole ?? "") };
  // A form that insists on a choice ends its list with the one for "none of these".
  if (freeKey) return { ...(required && { [key]: choices.at(-1)?.value ?? "" }), [freeKey]: answer };
  if (type === "boolean") return { [key]: /^(y|yes|true)$/i.test(answer.trim()) };
  return { [key]: type === "number" || type === "integer" ? Number(answer) : type === "array" ? [answer] : answer };
}

export function toFormResponse(request: CreateElicitationRequest, reply: Reply): CreateElicitationResponse {
  if (reply.decision !== "answered") return { action: reply.decision === "denied" ? "decline" : "cancel" };
  const filled = fieldsOf(request).map((formField, index) => fill(formField, reply.answers[index] ?? ""));
  return { action: "accept", content: Object.assign({}, ...filled) };
}
