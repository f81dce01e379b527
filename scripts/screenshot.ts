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

async function shoot(page, address, path) {
  await page.goto(address);
  await page.getByRole("heading", { level: 1 }).waitFor();
  await page.waitForTimeout(1200);
  await page.screenshot({ path });
}

await setup();
const [box, model, browser] = [new Sandbox(), await ModelServer.start(), await launchChromium()];
try {
  useRealProviders(box, model.url);
  const { payments, refunds, login, search } = await stageWorkingDay(box, model);
  const screens = {
    review: `/s/${payments}?tab=review`,
    chat: `/s/${payments}`,
    terminal: `/s/${payments}?tab=terminal`,
    trace: `/s/${refunds}?tab=trace`,
    question: `/s/${login}`,
    workers: `/s/${refunds}`,
    trees: `/s/${refunds}?tab=trees`,
    compare: `/s/${search}?tab=compare`,
    new: "/",
    search: "/search?text=retry",
    storage: "/storage",
    usage: "/usage",
    setup: "/setup",
  };
  await shoot(await signIn(browser, box, { deviceScaleFactor: 2 }), screens.review, "docs/screenshot.png");
  for (const [look, options] of folder ? Object.entries(looks) : []) {
    const page = await signIn(browser, box, options);
    for (const [name, address] of Object.entries(screens))
      await shoot(page, address, join(folder, `${name}-${look}.png`));
  }
} finally {
  await browser.close();
  await box.close();
  model.close();
}
