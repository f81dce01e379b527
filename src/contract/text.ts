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

export function byteSize(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${(bytes / 1024 ** power).toFixed(power === 0 ? 0 : 1)} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

export function duration(ms: number): string {
  const units = [
    ["d", 86_400_000],
    ["h", 3_600_000],
    ["min", 60_000],
    ["s", 1000],
  ] as const;
  const [unit, size] = units.find(([, size]) => ms >= size) ?? ["ms", 1];
  return `${Number((ms / size).toFixed(1))} ${unit}`;
}
