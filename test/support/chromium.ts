import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { writeFiles } from "./sandbox.ts";

function findChromium() {
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const onPath = (process.env.PATH ?? "").split(delimiter).flatMap((dir) => names.map((name) => join(dir, name)));
  const onMac = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome";
  return [process.env.CHROMIUM ?? "", ...onPath, onMac].find(existsSync);
}

/** Also Vitest's global set-up. */
export function setup() {
  if (!findChromium() && process.getuid?.() === 0) {
    console.error("Installing Debian's chromium");
    const install = "apt-get update -q && apt-get install -qy --no-install-recommends chromium fonts-dejavu-core";
    spawnSync("sh", ["-c", install], { stdio: "inherit", env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" } });
  }
  if (!findChromium()) throw new Error("Install Chromium (`sudo apt-get install chromium`), or name one in CHROMIUM.");
}

/** A headless Chromium that can reach nothing but loopback. */
export async function launchChromium() {
  setup();
  const home = mkdtempSync(join(tmpdir(), "bridge-chromium-"));
  const browser = await chromium.launch({
    executablePath: findChromium(),
    env: { PATH: process.env.PATH, HOME: home },
    args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  });
  browser.on("disconnected", () => process.once("exit", () => rmSync(home, { recursive: true, force: true })));
  return browser;
}

/** What the page starts gets the login shell's environment, so the sandbox's goes into its profiles. */
export function writeProfiles(box) {
  const quoted = (value) => `'${value.replaceAll("'", "'\\''")}'`;
  const exports = Object.entries(box.env).map(([name, value]) => `export ${name}=${quoted(value)}\n`);
  writeFiles(box.root, { ".profile": exports.join(""), ".zshrc": exports.join(""), ".bashrc": "PS1='\\W $ '\n" });
}

/** Runs `bridge`, and opens the link that it prints in a browser profile of its own. */
export async function signIn(browser, box, { cwd = box.repo, prepare = (_page) => {}, ...options } = {}) {
  writeProfiles(box);
  const { link, url } = await box.json([], { cwd, env: { BROWSER: "true" } });
  const context = await browser.newContext({ baseURL: url, viewport: { width: 1440, height: 900 }, ...options });
  const page = await context.newPage();
  await prepare(page);
  await page.goto(link);
  await page.getByRole("heading", { name: "New task" }).waitFor();
  return page;
}
