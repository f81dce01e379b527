import { oc } from "@orpc/contract";
import { openapi } from "@orpc/openapi";

/** Begins a procedure's contract, with its line in the OpenAPI document. */
export function procedure(summary: string) {
  return oc.meta(openapi({ summary }));
}
