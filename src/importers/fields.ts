// Other tools' formats are undocumented and change, so a field of the wrong type reads as absent.

export type Fields = Record<string, unknown>;

export function fieldsOf(value: unknown): Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value) ? (value as Fields) : {};
}

export function stringOf(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}

const maxNameLength = 1000;

/** An id, a title or a path: text that is stored outside an entry, and so must be short. */
export function nameOf(value: unknown): string | undefined {
  return stringOf(value)?.slice(0, maxNameLength);
}

export function countOf(value: unknown): number | null {
  return typeof value === "number" && Number.isSafeInteger(value) && value >= 0 ? value : null;
}

const lastTime = Date.parse("9999-12-31");

export function timeOf(value: unknown): number | undefined {
  const time = Date.parse(nameOf(value) ?? "");
  return time >= 0 && time <= lastTime ? time : undefined;
}

/** A message's content, which both vendors write as either a string or a list of blocks. */
export function blocksOf(content: unknown): Fields[] {
  if (typeof content === "string") return [{ type: "text", text: content }];
  return Array.isArray(content) ? content.map(fieldsOf) : [];
}

export function parseFields(json: string): Fields | undefined {
  try {
    return fieldsOf(JSON.parse(json));
  } catch {
    return undefined;
  }
}
