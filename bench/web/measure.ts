// Timings taken inside the page, so that they hold none of the driver's delays.
import type { Page } from "playwright-core";

/** The page's clock at the end of the first frame that shows `text` in something that matches `selector`. */
export function shownAt(page: Page, selector: string, text = ""): Promise<number> {
  return page.evaluate(
    async ([selector, text]) => {
      for (const deadline = performance.now() + 60_000; performance.now() < deadline;) {
        await new Promise(requestAnimationFrame);
        const isShown = [...document.querySelectorAll(selector)].some(
          (element) => element.textContent.includes(text) && element.checkVisibility({ visibilityProperty: true }),
        );
        if (isShown) return new Promise<number>((done) => setTimeout(() => done(performance.now())));
      }
      throw new Error(`${location.href} never showed ${selector} ${text}`);
    },
    [selector, text],
  );
}

/** From the start of loading `address` to its content on the screen. */
export async function paintTime(page: Page, address: string, selector: string, text?: string): Promise<number> {
  await page.goto(address, { waitUntil: "commit" });
  return shownAt(page, selector, text);
}

/** The length of each of `count` frames, in each of which `selector` is scrolled by `pixels`. */
export function frames(page: Page, count: number, selector = "main", pixels = 0): Promise<number[]> {
  return page.evaluate(
    async ({ count, selector, pixels }) => {
      const scroller = document.querySelector(selector);
      const lengths: number[] = [];
      for (let last = await new Promise(requestAnimationFrame); lengths.length < count;) {
        if (pixels) scroller.scrollBy(0, pixels);
        const now = await new Promise(requestAnimationFrame);
        lengths.push(Math.round(now - last));
        last = now;
      }
      return lengths;
    },
    { count, selector, pixels },
  );
}

/** What the page has fetched, as it went over the wire. */
export function transferredKilobytes(page: Page): Promise<number> {
  return page.evaluate(() => {
    const fetched = [...performance.getEntriesByType("navigation"), ...performance.getEntriesByType("resource")];
    return (fetched as PerformanceResourceTiming[]).reduce((sum, one) => sum + one.encodedBodySize, 0) / 1000;
  });
}
