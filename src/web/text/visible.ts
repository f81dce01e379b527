/** Spells out characters that could hide or reorder what the user is asked to judge. */
export function visible(text: string): string {
  return text.replace(
    /[^\P{Cc}\n\t]|[\u061c\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069]/gu,
    (character) => `‹U+${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}›`,
  );
}

/** A program's output without its colour codes. Any other escape is spelled out. */
export function plainOutput(text: string): string {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: that is what a colour code starts with
  return visible(text.replace(/\u001b\[[\d;]*[mK]/g, "").replace(/\r\n?/g, "\n")).trimEnd();
}
