/** Remembers the values of the `size` keys that were asked for last. */
export function recent<Value>(size: number) {
  const values = new Map<string, Value>();
  return {
    has: (key: string) => values.has(key),
    get(key: string, make: () => Value): Value {
      const value = values.get(key) ?? make();
      values.delete(key);
      values.set(key, value);
      if (values.size > size) values.delete(values.keys().next().value ?? "");
      return value;
    },
  };
}
