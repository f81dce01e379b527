import * as fc from "fast-check";

/** Seeded choices, for a run whose next step depends on what the last one did. */
export function randomFrom(seed) {
  let batch = 0;
  let numbers = [];
  const below = (bound) => {
    if (numbers.length === 0)
      numbers = fc.sample(fc.noBias(fc.nat()), { seed: seed * 100_003 + batch++, numRuns: 1000 });
    return numbers.pop() % bound;
  };
  return { below, pick: (items) => (items.length > 0 ? items[below(items.length)] : undefined) };
}
