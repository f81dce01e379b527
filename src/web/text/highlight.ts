import type { RootContent } from "hast";
import { common, createLowlight } from "lowlight";

export type Token = { text: string; className?: string };

/** Grammars can take time that grows faster than the text. */
const maxChars = 12_000;
const maxLineChars = 1000;

const lowlight = createLowlight(common);

/** The lines of `code`, each as coloured runs of text. `language` is a name or a file extension. */
export function highlight(code: string, language: string): Token[][] {
  const plain = code.split("\n");
  if (code.length > maxChars || plain.some((line) => line.length > maxLineChars) || !lowlight.registered(language)) {
    return plain.map((text) => [{ text }]);
  }
  const lines: Token[][] = [[]];
  function visit(node: RootContent, className?: string): void {
    if (node.type === "element") {
      for (const child of node.children) visit(child, String(node.properties.className).split(",")[0]);
    } else if (node.type === "text") {
      for (const [index, text] of node.value.split("\n").entries()) {
        if (index > 0) lines.push([]);
        if (text) lines.at(-1)?.push({ text, className });
      }
    }
  }
  for (const node of lowlight.highlight(language, code).children) visit(node);
  return lines;
}
