import { simpleCommands, unknownWord, type Words } from "../../system/shell-words.ts";

/** Programs that run whatever their arguments say, so that their name alone is never a useful rule. */
const runners = /^(.*\/)?((ba|z|da)?sh|env|sudo|doas|eval|exec|xargs|find|time|nohup|node|python3?|perl|ruby|npx|rm)$/;
/** Tools whose second word only introduces the one that matters. */
const introducers = new Set(["run", "exec", "x"]);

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
