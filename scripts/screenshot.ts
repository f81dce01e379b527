// `npm run screenshot` makes docs/screenshot.png. With a folder it also puts every screen there, in both themes and
// at phone width.
import { join } from "node:path";
import { launchChromium, signIn } from "../test/support/chromium.ts";
import { ModelServer } from "../test/support/model-server.ts";
import { setup, useRealProviders } from "../test/support/real-providers.ts";
import { Sandbox } from "../test/support/sandbox.ts";
import { stageWorkingDay } from "./demo/working-day.ts";

const [folder] = process.argv.slice(2);

const looks = {
  light: { colorScheme: "light" },
  dark: { colorScheme: "dark" },
  phone: { viewport: { width: 390, height: 800 }, isMobile: true, hasTouch: true },
};

/** `sign` is text that shows once the screen has loaded, and `act` leads on to a state that has no address. */
async function shoot(page, [address, sign, act], path) {
  await page.goto(address);
  await page.getByRole("main").getByText(sign).first().waitFor();
  await act?.(page);
  await page.waitForTimeout(1200);
  await page.screenshot({ path });
}

async function shootAll(box, screens) {
  for (const [look, options] of Object.entries(looks)) {
    const page = await signIn(browser, box, options);
    for (const [name, screen] of Object.entries(screens))
      await shoot(page, screen, join(folder, `${name}-${look}.png`));
    await page.context().close();
  }
}

const press = (name) => (page) => page.getByRole("button", { name }).first().dispatchEvent("click");

await setup();
const [box, fresh, model, browser] = [new Sandbox(), new Sandbox(), await ModelServer.start(), await launchChromium()];
try {
  useRealProviders(box, model.url);
  const { payments, refunds, login, search, explained } = await stageWorkingDay(box, model);
  const review = [`/s/${payments}?tab=review`, "idempotencyKey"];
  const page = await signIn(browser, box, { deviceScaleFactor: 2 });
  await shoot(page, review, "docs/screenshot.png");
  await page.context().close();
  if (folder) {
    await box.json(["rewind", explained]);
    await shootAll(fresh, { welcome: ["/", "needs no account"] });
    await shootAll(box, {
      review,
      comment: [...review, press("Comment on line 9")],
      chat: [`/s/${payments}`, "The agent wants to run"],
      diverged: [`/s/${explained}`, "Carry on"],
      restore: [`/s/${explained}`, "Carry on", press("Restore the files")],
      terminal: [`/s/${payments}?tab=terminal`, "retry-failed-card-charges $"],
      trace: [`/s/${payments}?tab=trace`, "Stamp"],
      question: [`/s/${login}`, "Redis"],
      workers: [`/s/${refunds}`, "Adopt"],
      trees: [`/s/${refunds}?tab=trees`, "Adopt"],
      compare: [`/s/${search}?tab=compare`, "NFD"],
      new: ["/", "claude"],
      palette: ["/", "claude", (page) => page.getByRole("textbox", { name: "Message" }).press("Control+k")],
      inbox: ["/", "claude", (page) => page.getByLabel("Show tasks").dispatchEvent("click")],
      search: ["/search?text=retry", "Tool call"],
      storage: ["/storage", "Kept"],
      usage: ["/usage", "By task"],
      setup: ["/setup", "needs no account"],
    });
  }
} finally {
  await browser.close();
  await Promise.all([box.close(), fresh.close()]);
  model.close();
}
