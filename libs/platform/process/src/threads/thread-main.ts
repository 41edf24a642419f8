import { getPriority, setPriority } from 'node:os';
import { move, transferableSymbol, valueSymbol } from 'piscina';
import { Problem } from '#shared/contracts';
import { runWithDeadline } from './deadline.js';
import { OverrunError, type JobReply, type ThreadJob } from './job.js';
import { mapLargeBytes } from './large-bytes.js';

// When cores are short, the event loop goes first. Only Linux gives a thread a priority of its own.
if (process.platform === 'linux') setPriority(Math.min(getPriority() + 5, 19));

export interface JobRequest extends ThreadJob<unknown, unknown> {
  input: unknown;
}

/** Piscina sends the reply that this stands for. The event loop then has no large file to copy. */
function transferLargeBytes(output: unknown): JobReply<unknown> {
  const buffers = new Set<ArrayBufferLike>();
  mapLargeBytes(output, (bytes) => {
    buffers.add(bytes.buffer);
    return bytes;
  });
  const reply = { output, [transferableSymbol]: [...buffers], [valueSymbol]: { output } };
  move(reply);
  return reply;
}

/** The entry point of a pool thread. `module` is a file URL. */
export default async function run({
  module,
  name,
  timeoutMs,
  isJson,
  input,
}: JobRequest): Promise<JobReply<unknown>> {
  const work = ((await import(module)) as Record<string, ((input: unknown) => unknown) | undefined>)[name];
  if (!work) throw new Error(`${module} does not export ${name}.`);
  try {
    const value: unknown = isJson ? JSON.parse(input as string) : input;
    const output = await runWithDeadline(timeoutMs, () => work(value));
    return transferLargeBytes(isJson ? JSON.stringify({ output }) : output);
  } catch (error) {
    if (error instanceof OverrunError || error instanceof RangeError) return { overrun: error.message };
    if (!(error instanceof Problem)) throw error;
    return { problem: { code: error.code, message: error.message, extra: error.extra } };
  }
}
