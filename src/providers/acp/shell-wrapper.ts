import { simpleCommands } from "../../system/shell-words.ts";

/** The model may name the shell, so only one from the system's own folders is left out of what the user sees. */
const systemShell = /^(\/usr|\/usr\/local|\/opt\/homebrew)?\/bin\/(ba|z|da)?sh$/;

/** The script of `/bin/bash -lc SCRIPT`, if the command is exactly that. */
export function withoutShell(command: string): string {
  const [[shell, flag, script, ...more] = [], ...others] = simpleCommands(command) ?? [];
  const isWrapper = systemShell.test(shell ?? "") && /^-l?c$/.test(flag ?? "") && more.length + others.length === 0;
  return isWrapper && script ? script : command;
}
