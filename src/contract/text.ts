/** The first line that has any text, cut to `maxChars`. */
export function headline(text: string, maxChars = 80): string {
  const [line = "", ...rest] = text
    .trim()
    .slice(0, maxChars * 4)
    .split(/\r?\n/);
  const characters = [...line.trimEnd()];
  if (characters.length > maxChars) return `${characters.slice(0, maxChars - 1).join("")}…`;
  return rest.length > 0 ? `${characters.join("")} …` : characters.join("");
}

export function count(amount: number, noun: string, plural = `${noun}s`): string {
  return `${amount} ${amount === 1 ? noun : plural}`;
}
