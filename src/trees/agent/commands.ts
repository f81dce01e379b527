import { type Command, parse, type Statement, type Word, type WordPart } from "unbash";

/** A word whose value only the shell knows, such as a glob. It may follow a rule's prefix but never match it. */
const unknownWord = null;
type Words = (string | typeof unknownWord)[];

const maxCommandChars = 100_000;
/** Programs that run whatever their arguments say, so that their name alone is never a useful rule. */
const runners = /^(.*\/)?((ba|z|da)?sh|env|sudo|doas|eval|exec|xargs|find|time|nohup|node|python3?|perl|ruby|npx|rm)$/;
/** Tools whose second word only introduces the one that matters. */
const introducers = new Set(["run", "exec", "x"]);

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

function startsWith(words: Words, prefix: string[]): boolean {
  return prefix.every((word, index) => words[index] === word);
}

/** Whether every part of `command` starts with one of `prefixes`. */
export function matchesRules(command: string, prefixes: string[][]): boolean {
  return simpleCommands(command)?.every((words) => prefixes.some((prefix) => startsWith(words, prefix))) ?? false;
}

/** The words of a prefix that the user typed, or null if it is not one plain command. */
export function prefixWords(prefix: string): string[] | null {
  const [words, other] = simpleCommands(prefix) ?? [];
  return words && !other && words.every((word) => word !== unknownWord) ? words : null;
}

/** The narrowest useful prefix of each part: a program and its subcommand, or failing that the whole part. */
export function suggestPrefixes(command: string): string[][] | null {
  const prefixes = simpleCommands(command)?.map((words) => {
    const [program, second] = words;
    const length = introducers.has(second ?? "") ? 3 : 2;
    const isSubcommand = words.slice(1, length).every((word) => /^[a-z][\w:-]*$/.test(word ?? ""));
    return isSubcommand && !runners.test(program ?? "") ? words.slice(0, length) : words;
  });
  return prefixes?.every((words): words is string[] => !words.includes(unknownWord)) ? prefixes : null;
}

export function quoteWords(words: string[]): string {
  return words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(" ");
}
