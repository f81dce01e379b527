import { useSyncExternalStore } from "react";

/** A value that components can watch. */
export class Store<T> {
  readonly #listeners = new Set<() => void>();

  constructor(private value: T) {}

  readonly get = (): T => this.value;

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };

  set(value: T): void {
    this.value = value;
    for (const listener of [...this.#listeners]) listener();
  }

  update(change: (value: T) => T): void {
    this.set(change(this.value));
  }
}

export function useStore<T>(store: Store<T>): T {
  return useSyncExternalStore(store.subscribe, store.get);
}

const savedStores = new Map<string, Store<unknown>>();

function read<T>(key: string, fallback: T): T {
  try {
    return JSON.parse(localStorage.getItem(key) ?? "") as T;
  } catch {
    return fallback;
  }
}

/** The one store for `key`, kept in this browser and in step across its tabs. */
export function saved<T>(key: string, fallback: T): Store<T> {
  const known = savedStores.get(key);
  if (known) return known as Store<T>;
  const store = new Store(read(key, fallback));
  let isEcho = false;
  store.subscribe(() => {
    if (isEcho) return;
    const text = JSON.stringify(store.get());
    try {
      if (text === JSON.stringify(fallback)) localStorage.removeItem(key);
      else localStorage.setItem(key, text);
    } catch {
      // The browser's storage is full. The value lasts as long as the page.
    }
  });
  addEventListener("storage", (event) => {
    if (event.key !== key) return;
    isEcho = true;
    store.set(read(key, fallback));
    isEcho = false;
  });
  savedStores.set(key, store as Store<unknown>);
  return store;
}

/** Keys of what belongs to a session start with its id. */
export function dropSaved(session: string): void {
  for (const key of Object.keys(localStorage)) if (key.startsWith(`${session}.`)) localStorage.removeItem(key);
}
