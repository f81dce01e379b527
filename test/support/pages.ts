import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import axe from "axe-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { launchChromium, signIn } from "./chromium.ts";

/** One browser for the file. A test fails if its page throws, breaks its own policy or asks another origin for anything. */
export function useBrowser() {
  let browser;
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser.close());
  return async function open(box, address = "", options = {}) {
    const faults = [];
    const prepare = (page) => {
      page.on("pageerror", (error) => faults.push(error.stack));
      page.on("console", (line) => /Content.Security.Policy/i.test(line.text()) && faults.push(line.text()));
      page.on(
        "request",
        (request) => /^(blob:)?http:\/\/127\.0\.0\.1:/.test(request.url()) || faults.push(request.url()),
      );
    };
    const page = await signIn(browser, box, { ...options, prepare });
    onTestFinished(async () => {
      await page.context().close();
      expect(faults).toEqual([]);
    });
    if (address) await page.goto(address);
    return page;
  };
}

export const click = (scope, name) => scope.getByRole("button", { name, exact: typeof name === "string" }).click();
export const sees = (scope, text) => scope.getByText(text).first().waitFor();
export const region = (page, name) => page.getByRole("region", { name, exact: true });

export async function choose(page, menu, item) {
  await click(page, menu);
  await page.getByRole("menu").getByText(item, { exact: true }).click();
}

export async function say(page, text) {
  await page.getByRole("textbox", { name: "Message" }).fill(text);
  await click(page, /^(Send|Queue|Start task)$/);
}

/** Uses one of the actions that a message offers under the pointer. */
export async function onMessage(page, text, action) {
  const message = page.getByRole("article").filter({ hasText: text }).last();
  await message.hover();
  await click(message, action);
}

/** Makes the daemon come back on the port that it has now, as one with the default settings does. */
export function keepPort(box) {
  const file = join(box.home, "config.toml");
  writeFileSync(file, readFileSync(file, "utf8").replace("port = 0", `port = ${new URL(box.daemon.url).port}`));
}

export async function seriousViolations(page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate("axe.run()");
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map(({ html, any }) => `${id}: ${html.slice(0, 160)} ${any[0]?.message ?? ""}`));
}
