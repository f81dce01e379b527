import type { AnyProcedureContract, InferSchemaInput, InferSchemaOutput } from "@orpc/contract";
import { type AnyRouter, ORPCError, Procedure } from "@orpc/server";
import { toBridgeError } from "../contract/errors.ts";
import type { Call, Core } from "../controller/core.ts";
import type { Log } from "../system/log.ts";

type Contract = Record<string, Record<string, AnyProcedureContract>>;

type Answer<P extends AnyProcedureContract> = InferSchemaInput<NonNullable<P["~orpc"]["__TOutputSchema"]>["type"]>;

type Handler<P extends AnyProcedureContract, Subject> = (
  subject: Subject,
  input: InferSchemaOutput<NonNullable<P["~orpc"]["__TInputSchema"]>["type"]>,
  call: Call,
) => Answer<P> | Promise<Answer<P>>;

export type Handlers<C extends Contract, Subject = Core> = {
  [Area in keyof C]: { [Name in keyof C[Area]]: Handler<C[Area][Name], Subject> };
};

/** What the transport knows about a call. */
export type RequestContext = Omit<Call, "signal"> & { closed: AbortSignal };

/** The form in which every transport carries a failure. */
export function toWireError(error: unknown, log: Log): ORPCError<string, { hint: string }> {
  const { code, message, hint } = toBridgeError(error);
  if (code === "internal") log.error({ err: error }, "bridge: a call failed unexpectedly");
  return new ORPCError(code, { message, data: { hint } });
}

type Binding<Subject> = {
  /** Supplies what the handlers act on, or throws why it cannot. */
  subjectFor(path: string): Promise<Subject> | Subject;
  /** May give a better error in place of one that a handler threw. */
  explain?(error: unknown): Promise<unknown>;
  /** Holds each call until it is answered, or its stream has begun. */
  underWay?: Set<object>;
  log: Log;
};

/** Joins a contract to its handlers. */
export function bind<C extends Contract, Subject>(
  contract: C,
  handlers: Handlers<C, Subject>,
  { subjectFor, explain, underWay, log }: Binding<Subject>,
): Record<string, AnyRouter> {
  const bindOne = (area: string, name: string, procedure: AnyProcedureContract) =>
    new Procedure({
      ...procedure["~orpc"],
      orderedMiddlewares: [],
      async handler({ input, context, signal }) {
        const { closed, ...caller } = context as RequestContext;
        // The types above have matched each handler to its procedure; a loop over names cannot repeat that.
        const handle = handlers[area]?.[name] as (subject: Subject, input: unknown, call: Call) => unknown;
        const call = { ...caller, signal: signal ? AbortSignal.any([signal, closed]) : closed };
        underWay?.add(call);
        try {
          return await handle(await subjectFor(`${area}.${name}`), input, call);
        } catch (error) {
          throw toWireError((await explain?.(error)) ?? error, log);
        } finally {
          underWay?.delete(call);
        }
      },
    });
  const mapValues = <A, B>(record: Record<string, A>, map: (key: string, value: A) => B) =>
    Object.fromEntries(Object.entries(record).map(([key, value]) => [key, map(key, value)]));
  return mapValues(contract, (area, procedures) => mapValues(procedures, (name, one) => bindOne(area, name, one)));
}
