import type { JsonObject, ProblemCode } from '#shared/contracts';

/** Work whose cost a tenant chooses. Its input and output must survive `structuredClone`. */
export interface ThreadJob<Input, Output> {
  /** The compiled module, from the package's root. Each thread imports it, so it should import little. */
  module: string;
  /** The exported function, of one argument. */
  name: string;
  /** Counted from when the function starts. */
  timeoutMs: number;
  /** The input and output are JSON values, and cross as text: many small values clone five times more slowly. */
  isJson?: boolean;
  /** Never set; only carries the types. */
  types?: [Input, Output];
}

/** The job that runs the function of this type. */
export type JobFor<Work extends (input: never) => unknown> = ThreadJob<
  Parameters<Work>[0],
  Awaited<ReturnType<Work>>
>;

/** A job ran out of time, memory or stack. */
export class OverrunError extends Error {}

/** An error would lose its class between threads, so the two that callers handle are sent as data. */
export type JobReply<Output> =
  | { output: Output }
  | { overrun: string }
  | { problem: { code: ProblemCode; message: string; extra: JsonObject } };
