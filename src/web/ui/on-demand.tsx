import type { ComponentType } from "react";
import { Store, useStore } from "../state/store.ts";
import { Failed, Loading } from "./states.tsx";

/**
 * A component whose code is fetched when it is first drawn. React's `lazy` would hold it back, and the queries that it
 * starts, until its fallback had been shown for 300 ms.
 */
export function onDemand<Props extends object>(
  load: () => Promise<{ default: ComponentType<Props> }>,
): ComponentType<Props> {
  const outcome = new Store<{ default?: ComponentType<Props>; error?: unknown }>({});
  let isAsked = false;
  return function OnDemand(props) {
    const { default: Loaded, error } = useStore(outcome);
    if (!isAsked)
      load().then(
        (module) => outcome.set(module),
        (error) => outcome.set({ error }),
      );
    isAsked = true;
    if (Loaded) return <Loaded {...props} />;
    return error ? <Failed error={error} /> : <Loading />;
  };
}
