import { type Command, parse, type Statement, type Word, type WordPart } from "unbash";

/** A word whose value only the shell knows, such as a glob. It may follow a rule's prefix but never match it. */
export const unknownWord = null;
export type Words = (string | typeof unknownWord)[];

const maxCommandChars = 100_000;

function isLiteral(part: WordPart): boolean {
  if (part.type === "DoubleQuoted") return part.parts.every(isLiteral);
  return part.type === "Literal" || part.type === "SingleQuoted";
}

/** Undefined if the word runs or expands anything. */
function staticValue(word: Word): Words[number] | undefined {
  const parts = word.parts ?? [];
  if (parts.every(isLiteral)) return word.value;
  const isPlainGlob = (part: WordPart) => part.type === "Glob" && part.kind !== "bracket";
  return parts.every((part) => isLiteral(part) || isPlainGlob(part)) ? unknownWord : undefined;
}

function wordsOf({ name, prefix, suffix }: Command): Words | null {
  if (!name || prefix.length > 0) return null;
  const words = [name, ...suffix].map((item) => (item.type === "Word" ? staticValue(item) : undefined));
  return words.every((word) => word !== undefined) ? words : null;
}

function partsOf(node: Statement["command"]): (Words | null)[] {
  if (node.type === "Command") return [wordsOf(node)];
  if (node.type === "AndOr" || (node.type === "Pipeline" && node.prefixes.length === 0)) {
    return node.commands.flatMap(partsOf);
  }
  return [null];
}

/** The simple commands in `command`, or null if it holds anything else: a redirection, a substitution, a loop. */
export function simpleCommands(command: string): Words[] | null {
  // Shells disagree about control characters, so the parser's reading of them proves nothing.
  if (command.length > maxCommandChars || /[^\P{Cc}\n\t]/u.test(command)) return null;
  try {
    const script = parse(command);
    const parts = script.commands.flatMap((statement) => (statement.background ? [null] : partsOf(statement.command)));
    return !script.errors?.length && parts.length > 0 && parts.every((part) => part !== null) ? parts : null;
  } catch {
    return null;
  }
}
