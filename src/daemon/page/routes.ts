import { homedir, userInfo } from "node:os";
import { join } from "node:path";
import type { TerminalSubject, webApi } from "../../contract/web.ts";
import type { Call, Core } from "../../controller/core.ts";
import { resolvePlaced } from "../../controller/files/resolve.ts";
import { enter } from "../../controller/files/worktrees.ts";
import { loginCommand } from "../../controller/providers.ts";
import { summaryOf } from "../../controller/sessions/list.ts";
import { resolveSession } from "../../controller/sessions/resolve.ts";
import { callerFolder } from "../../controller/turns/send.ts";
import { Family } from "../../providers/supervision.ts";
import type { Handlers } from "../router.ts";
import { type Access, writePrivately } from "./access.ts";
import { folders } from "./folders.ts";
import type { Terminals } from "./terminals.ts";

type Web = { core: Core; access: Access; terminals: Terminals };

/** A browser is started on the file, since every user of the machine can read a process's arguments. */
async function link({ core, access }: Web, _: object, call: Call) {
  const isInRepository = call.cwd && (await core.workspace.repositoryAt(call.cwd, await core.environments.of(call)));
  const newLink = () =>
    `${core.url}/#${new URLSearchParams({ ticket: access.issueTicket(), ...(isInRepository && { repo: call.cwd }) })}`;
  const file = join(core.home, "open.html");
  const target = newLink().replaceAll("&", "&amp;");
  writePrivately(file, `<!doctype html><title>Bridge</title><meta http-equiv="refresh" content="0;url=${target}">`);
  return { url: core.url, link: newLink(), file };
}

async function launchOf(core: Core, subject: TerminalSubject, call: Call) {
  if ("login" in subject) {
    const { command } = await loginCommand(core, { name: subject.login }, call);
    return { key: `login ${subject.login}`, command, cwd: homedir(), env: await core.environments.of(call) };
  }
  const { worktree, env } = await resolvePlaced(core, subject.session, call);
  const { cwd, variables } = await enter(core, { worktree: subject.session }, call);
  return { key: worktree, command: [env.SHELL ?? userInfo().shell ?? "/bin/sh"], cwd, env: { ...env, ...variables } };
}

export const webRoutes: Handlers<typeof webApi, Web> = {
  page: {
    link,
    folders: (_, { path }) => folders(path),
    async files({ core }, { repo, ...search }, call) {
      const env = await core.environments.of(call);
      const folder = callerFolder(call, repo);
      const isRepository = await core.workspace.repositoryAt(folder, env);
      return { paths: isRepository ? await core.workspace.findFilesIn(folder, { ...search, env }) : [] };
    },
    summary: async ({ core }, { session }, call) => summaryOf(core, (await resolveSession(core, session, call)).id),
    defaults: ({ core }) => ({ permissions: core.settings().default_permissions }),
  },
  terminals: {
    async open({ core, terminals }, { subject, cols, rows }, call) {
      const { key, ...launch } = await launchOf(core, subject, call);
      const terminal = await terminals.open(key, new Family(core.store), { ...launch, cols, rows });
      terminal.resize(cols, rows);
      return { terminal: terminal.id, written: terminal.written };
    },
    read: ({ terminals }, { terminal, after }, call) => terminals.get(terminal).read(after, call.signal),
    write({ terminals }, { terminal, text }) {
      terminals.get(terminal).write(text);
      return {};
    },
    resize({ terminals }, { terminal, cols, rows }) {
      terminals.get(terminal).resize(cols, rows);
      return {};
    },
    async close({ terminals }, { terminal }) {
      await terminals.close(terminal);
      return {};
    },
  },
};
