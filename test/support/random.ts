import { uniformInt } from "pure-rand/distribution/uniformInt";
import { mersenne } from "pure-rand/generator/mersenne";

/** Seeded choices, for a run whose next step depends on what the last one did. */
export function randomFrom(seed) {
  const generator = mersenne(seed);
  const below = (bound) => uniformInt(generator, 0, bound - 1);
  return { below, pick: (items) => (items.length > 0 ? items[below(items.length)] : undefined) };
}
