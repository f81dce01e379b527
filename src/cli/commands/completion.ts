import { Argument, type Command } from "commander";
import { examples } from "../arguments.ts";
import type { Cli } from "../cli.ts";
import { short } from "../format.ts";

// Each script calls the word that the user typed, because another program is also called `bridge`.
const scripts = {
  bash: `_bridge() {
  local IFS=$'\\n'
  COMPREPLY=($("\${COMP_WORDS[0]}" __complete -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null))
}
complete -o default -F _bridge bridge`,
  zsh: `_bridge() {
  local -a found
  found=(\${(f)"$("\${words[1]}" __complete -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  (( $#found )) && compadd -a found || _files
}
compdef _bridge bridge`,
  fish: `function __bridge_complete
  set -l words (commandline -opc)
  set -l current (commandline -ct)
  $words[1] __complete -- $words[2..] "$current" 2>/dev/null
end
complete -c bridge -f -a '(__bridge_complete)'`,
};

/** What may be typed for a placeholder such as `<session>`. All of it is safe in a shell without quotes. */
async function valuesFor({ api }: Cli, command: Command, placeholder: string, session?: string): Promise<string[]> {
  const owner = command.parent?.parent ? command.parent.name() : command.name();
  const slugs = async (all?: boolean) => (await api.sessions.list({ all })).sessions;
  if (placeholder === "worker") return (await slugs(true)).filter(({ parent }) => parent).map(({ slug }) => slug);
  if (/^(session|against|worktree)$/.test(placeholder) || owner === "worktree") {
    return ["last", ...(await slugs()).map(({ slug }) => slug)];
  }
  if (placeholder === "provider" || owner === "providers")
    return (await api.providers.list({})).providers.map((p) => p.name);
  if (/^(entry|at|before)$/.test(placeholder) && session) {
    return (await api.conversation.log({ session, all: true })).entries.map(({ id }) => short(id));
  }
  if (placeholder !== "id") return [];
  const listed = owner === "rules" ? (await api.rules.list({})).rules : (await api.approvals.list({})).approvals;
  return listed.map(({ id }) => short(id));
}

async function candidates(cli: Cli, program: Command, earlier: string[], current: string): Promise<string[]> {
  let command = program;
  let awaited: Command["options"][number] | undefined;
  const operands: string[] = [];
  for (const word of earlier) {
    const inner = operands.length === 0 && command.commands.find((candidate) => candidate.name() === word);
    if (awaited) awaited = undefined;
    else if (word.startsWith("-"))
      awaited = command.options.find((o) => o.required && [o.long, o.short].includes(word));
    else if (inner) command = inner;
    else operands.push(word);
  }
  if (awaited) return awaited.argChoices ?? valuesFor(cli, command, awaited.name(), operands[0]);
  if (current.startsWith("-")) return [...command.options.map(({ long }) => long ?? ""), "--json", "--help"];
  const subcommands = command.createHelp().visibleCommands(command);
  if (subcommands.length > 0) return subcommands.map((inner) => inner.name());
  const argument = command.registeredArguments[operands.length];
  return argument ? (argument.argChoices ?? valuesFor(cli, command, argument.name(), operands[0])) : [];
}

export function completionCommands(program: Command, cli: Cli): void {
  program
    .command("completion")
    .description("print a script that completes commands, sessions and ids in your shell")
    .addArgument(new Argument("<shell>").choices(Object.keys(scripts)))
    .addHelpText("after", examples('eval "$(bridge completion bash)"', "bridge completion fish | source"))
    .action((shell: keyof typeof scripts) =>
      cli.print({ script: scripts[shell] }, ({ script }) => cli.out.line(script)),
    );

  program.command("__complete [words...]", { hidden: true }).action(async (words: string[]) => {
    const current = words.at(-1) ?? "";
    const found = await candidates(cli, program, words.slice(0, -1), current);
    for (const word of new Set(found)) if (word.startsWith(current) && /^[\w.-]+$/.test(word)) cli.out.line(word);
  });
}
