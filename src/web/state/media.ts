import { Store } from "./store.ts";

function media(query: string): Store<boolean> {
  const list = matchMedia(query);
  const store = new Store(list.matches);
  list.addEventListener("change", () => store.set(list.matches));
  return store;
}

/** Room for the conversation and a panel beside it. It is the `wide` breakpoint of styles.css. */
export const isWide = media("(min-width: 70rem)");
/** A phone's keyboard has no Shift or Alt to hold. */
export const isTouch = media("(pointer: coarse)");
export const prefersDark = media("(prefers-color-scheme: dark)");

/** The time, for labels such as "5m". */
export const now = new Store(Date.now());
setInterval(() => document.hidden || now.set(Date.now()), 5000);
