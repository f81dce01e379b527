import type { EntryBody } from "../../contract/entries.ts";

// SQLite's `ascii` tokenizer splits at ASCII punctuation and folds ASCII case. All else is done here, to entries and
// to queries alike. Changing any of it needs a migration that rebuilds the index.

const nonAscii = /[^\0-\x7f]/;
/** Scripts that put no space between words: each character is a word, and a query is a phrase of them. */
const unspaced = String.raw`\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;
const wordPattern = new RegExp(
  String.raw`(?=[\p{L}\p{N}])[${unspaced}]\p{M}*|\p{Extended_Pictographic}|(?:(?![${unspaced}])[\p{L}\p{N}]\p{M}*)+`,
  "gu",
);
const accents = /[\u0300-\u036f]|\ufe0f/g;
const undecomposed: Record<string, string> = { ß: "ss", ς: "σ", ø: "o", ł: "l", đ: "d", ı: "i", æ: "ae", œ: "oe" };
const hump = /(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/g;
/** Starts from the first capital, which is quick to find, and captures the word up to it. */
const wordWithCapital = /[A-Z](?<=([A-Za-z\d]+))([A-Za-z\d]*)/g;
/** Longer runs of letters are encoded data, not identifiers. */
const maxIdentifierLength = 80;
// biome-ignore lint/suspicious/noControlCharactersInRegex: a colour code would glue itself to the word after it
const colourCode = /\x1b\[[\d;]*m/g;
// From a string, which the bundler escapes: one such letter in its output doubles the memory that the code takes.
const undecomposedLetters = new RegExp(`[${Object.keys(undecomposed).join("")}]`, "g");

function fold(text: string): string {
  return text
    .normalize("NFKD")
    .toLowerCase()
    .replace(accents, "")
    .replace(undecomposedLetters, (letter) => undecomposed[letter] ?? letter)
    .normalize("NFC");
}

export function wordsOf(text: string): string[] {
  return (nonAscii.test(text) ? fold(text).match(wordPattern) : text.toLowerCase().match(/[a-z\d]+/g)) ?? [];
}

/** Each word as it stands in `text`, with its offset. */
export function placesOfWords(text: string): IterableIterator<RegExpExecArray> {
  return text.matchAll(wordPattern);
}

export function splitHumps(text: string): string {
  return text.replace(hump, " ");
}

/** What the index is given: the text's words, then the parts of its camelCase identifiers. */
export function indexedForm(text: string): string {
  const identifiers = new Set<string>();
  for (const [, start, rest] of text.matchAll(wordWithCapital)) {
    const word = `${start}${rest}`;
    if (word.length <= maxIdentifierLength && word.search(hump) !== -1) identifiers.add(word);
  }
  // Most text is nearly all ASCII, so only the stretches around other characters take the slow way.
  const words = nonAscii.test(text)
    ? text.replace(
        /(?<![A-Za-z\d])[A-Za-z\d]*[^\0-\x7f][A-Za-z\d\x80-\uffff]*/g,
        (run) => ` ${wordsOf(run).join(" ")} `,
      )
    : text;
  return `${words} ${splitHumps([...identifiers].join(" "))}`;
}

function stringsIn(json: string): string[] {
  const strings: string[] = [];
  try {
    JSON.parse(json, (_, value) => (typeof value === "string" ? strings.push(value) : value));
    return strings;
  } catch {
    return [json];
  }
}

/** All of an entry that a person might look for. */
export function searchableText(body: EntryBody): string {
  const parts = [body.text];
  if (body.kind === "tool.call") {
    const details = new Set([...stringsIn(body.data.input ?? ""), ...(body.data.paths ?? [])]);
    // The title usually repeats the main argument. The cut keeps this cheap, should a title be huge.
    const title = body.text?.slice(0, 1000) ?? "";
    parts.push([...details].filter((detail) => !` ${title} `.includes(` ${detail} `)).join("\n"));
  }
  if (body.kind === "tool.result")
    parts.push(body.data.edits?.map((edit) => `${edit.path}\n${edit.newText}`).join("\n"));
  if (body.kind === "user.message") parts.push(body.data.attachments?.map((file) => file.name).join("\n"));
  if (body.kind === "turn.ended") parts.push(body.data.failure?.message);
  return parts.filter(Boolean).join("\n").replace(colourCode, "");
}

/**
 * The FTS5 expression for what a user typed, or null if it holds no word. Each stretch between spaces is a phrase,
 * and all must match. Only letters and digits get through, so nothing typed can act as syntax.
 */
export function matchExpression(typed: string): string | null {
  const phrase = (text: string) => `"${wordsOf(text).join(" ")}"`;
  const terms = typed
    .split(/\s+/)
    .filter((term) => wordsOf(term).length > 0)
    .map((term) => `(${[...new Set([phrase(term), phrase(splitHumps(term))])].join(" OR ")})`);
  return terms.length > 0 ? terms.join(" AND ") : null;
}
