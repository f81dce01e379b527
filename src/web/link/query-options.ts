import { type QueryKey, type SkipToken, skipToken, type UseQueryOptions } from "@tanstack/react-query";
import type { Api } from "../../contract/api.ts";
import { api } from "./connection.ts";

type Call<Input, Output> = (input: Input, options?: { signal?: AbortSignal }) => Promise<Output>;

type Query<Input, Output> = {
  /** Matches each query of this procedure whose input includes the one given. */
  key(match?: { input: object }): QueryKey;
  queryOptions<Data = Output>(
    options: { input: Input | SkipToken } & Omit<UseQueryOptions<Output, Error, Data>, "queryKey" | "queryFn">,
  ): UseQueryOptions<Output, Error, Data>;
};

type Queries = {
  [Area in keyof Api]: { key(): QueryKey } & {
    [Name in keyof Api[Area]]: Api[Area][Name] extends (...args: infer Args) => Promise<infer Output>
      ? Query<Args[0], Output>
      : never;
  };
};

function queryOf(area: string, name: string): Query<unknown, unknown> {
  const call: Call<unknown, unknown> = Reflect.get(Reflect.get(api, area), name);
  return {
    key: (match) => (match ? [area, name, match.input] : [area, name]),
    queryOptions: ({ input, ...options }) => ({
      ...options,
      queryKey: [area, name, input],
      queryFn: input === skipToken ? skipToken : ({ signal }) => call(input, { signal }),
    }),
  };
}

const byName = (get: (name: string) => unknown) => new Proxy({}, { get: (_, name: string) => get(name) });

/** The contract as TanStack queries. */
export const queries = byName((area) =>
  byName((name) => (name === "key" ? () => [area] : queryOf(area, name))),
) as Queries;
