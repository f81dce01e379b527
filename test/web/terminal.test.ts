import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sandbox, sandboxWithProviders } from "../support/fixtures.ts";
import { click, keepPort, region, sees, useBrowser } from "../support/pages.ts";
import { eventually, isAlive } from "../support/sandbox.ts";

const open = useBrowser();

async function terminalIn(box) {
  const { session, worktree } = await box.shell("true");
  keepPort(box);
  const page = await open(box, `/s/${session}?tab=terminal`);
  async function run(command) {
    await page.getByRole("button", { name: /^End the terminal/ }).waitFor();
    await page.getByRole("textbox", { name: "Terminal input" }).focus();
    await page.keyboard.insertText(command);
    await page.keyboard.press("Enter");
  }
  /** Starts a process that ignores a hang-up, as a dev server may. */
  async function startServer(name) {
    const file = join(worktree.path, name);
    await run(`nohup sleep 600 >/dev/null 2>&1 & echo $! > ${name}`);
    return eventually(() => existsSync(file) && Number(readFileSync(file, "utf8")));
  }
  return { page, worktree, run, startServer, screen: region(page, "Terminal") };
}

test("the terminal runs in the worktree, in colour, and outlives a reload and a flood of output", async () => {
  const { page, worktree, run, screen } = await terminalIn(sandbox());
  await run(`kept=$((6 * 7)); pwd > where; printf '\\033[38;2;200;0;0mport%s\\033[0m\\n' "\${BRIDGE_PORT:+-set}"`);
  await sees(screen, "port-set");
  expect(await screen.getByText("port-set").evaluate((span) => getComputedStyle(span).color)).toBe("rgb(200, 0, 0)");
  expect(readFileSync(join(worktree.path, "where"), "utf8").trim()).toBe(worktree.path);
  await page.reload();
  await sees(screen, "port-set");
  await run("seq 500000; echo still-$kept");
  await sees(screen, "still-42");
});

test("what runs in a terminal ends with it, with the daemon, and by recovery after a crash", async () => {
  const box = sandbox();
  const { page, startServer } = await terminalIn(box);
  const closed = await startServer("closed");
  await click(page, /^End the terminal/);
  await eventually(() => !isAlive(closed));

  await click(page, "Start again");
  const stopped = await startServer("stopped");
  await box.json(["daemon", "stop"]);
  expect(isAlive(stopped)).toBe(false);

  await box.json(["daemon", "start"]);
  await page.reload();
  const orphan = await startServer("orphan");
  await box.killDaemon();
  expect(isAlive(orphan)).toBe(true);
  await box.json(["daemon", "start"]);
  expect(isAlive(orphan)).toBe(false);
  await sees(page, "This terminal has ended");
});

test("a daemon is not idle, and so is not replaced by an upgrade, while a terminal runs", async () => {
  const box = sandbox();
  const { session } = await box.shell("true");
  const stopsIfIdle = async () => (await box.api("daemon/stop", { ifIdle: true })).stopping;
  const { terminal } = await box.api("terminals/open", { subject: { session }, cols: 80, rows: 24 });
  expect(await stopsIfIdle()).toBe(false);
  await box.api("terminals/close", { terminal });
  expect(await stopsIfIdle()).toBe(true);
});

test("a first run shows a provider's own sign-in, which ends with its dialog, and why an install failed", async () => {
  const { box } = await sandboxWithProviders();
  const page = await open(box);
  await page.getByRole("button", { name: "Sign in to claude" }).waitFor();
  expect(await page.getByRole("button", { name: /Sign in to (scripted|shell)/ }).count()).toBe(0);
  await click(page, "Sign in to claude");
  await sees(page.getByRole("dialog"), "Paste code here");
  await click(page, "Cancel");

  // This is only a link to the installed providers, and npm is offline here.
  rmSync(join(box.home, "providers"));
  await page.reload();
  await click(page, "Install claude");
  await sees(region(page, "Providers").getByRole("alert"), "npm could not install");
  await eventually(async () => (await box.api("daemon/stop", { ifIdle: true })).stopping);
});
