/**
 * Cuts Markdown at blank lines where the parts mean the same alone, so that of a text that grows only the last part
 * is parsed again.
 */
export function blocksOf(markdown: string): string[] {
  // A definition is looked up from other blocks.
  if (/^ {0,3}\[[^\]\n]{1,200}\]:/m.test(markdown)) return [markdown];
  const blocks: string[][] = [[]];
  let fence = "";
  let followsBlank = false;
  for (const line of markdown.split("\n")) {
    const mayContinueList = /^(\s|[-*+]\s|\d+[.)]\s|$)/.test(line);
    if (!fence && followsBlank && !mayContinueList) blocks.push([]);
    blocks.at(-1)?.push(line);
    followsBlank = line.trim() === "";
    const [, marker = "", rest = ""] = /^\s*(`{3,}|~{3,})(.*)/.exec(line) ?? [];
    if (!fence) fence = marker;
    else if (marker.startsWith(fence) && rest.trim() === "") fence = "";
  }
  return blocks.map((lines) => lines.join("\n"));
}
