import type { FileDiff } from "./workspace.ts";

export function patchText(files: FileDiff[]): string {
  return files.map((file) => file.patch ?? `# ${JSON.stringify(file.path)} ${file.change}: ${file.omitted}\n`).join("");
}
