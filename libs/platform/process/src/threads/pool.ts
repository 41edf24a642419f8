import { pathToFileURL } from 'node:url';
import type { Piscina } from 'piscina';
import { shippedPath } from '#platform/config';
import { MIB, Problem } from '#shared/contracts';
import { runWithDeadline } from './deadline.js';
import { eventLoopWaitMs, runChargedToTenant, runPaced } from './event-loop.js';
import { OverrunError, type JobReply, type ThreadJob } from './job.js';
import { mapLargeBytes } from './large-bytes.js';
import { mapPaced } from './map-paced.js';
import { TenantLimiter, TenantPermit } from './tenant-limiter.js';
import type { JobRequest } from './thread-main.js';

const THREADS_PER_QUEUE = 4;
const HEAP_MB = 1536;
const IDLE_MS = 30_000;
/** Time for a thread to start and import a module. A thread that is this late is destroyed. */
const START_MS = 10_000;
const INLINE_MS = 20;
const SHORT_JOB_MS = 5000;

// Short jobs are on a call's way in, so they never wait behind an install or a web page.
const shortJobs = new TenantLimiter({
  what: 'costly checks',
  perTenant: 1,
  total: THREADS_PER_QUEUE,
  maxWaiting: 1000,
});
const longJobs = new TenantLimiter({
  what: 'large documents',
  perTenant: 2,
  total: THREADS_PER_QUEUE,
  maxWaiting: 1000,
});

let pool: Promise<Piscina> | undefined;

async function openPool(): Promise<Piscina> {
  const { Piscina } = await import('piscina');
  return new Piscina({
    filename: shippedPath('dist/libs/platform/process/src/threads/thread-main.js'),
    minThreads: 0,
    maxThreads: 2 * THREADS_PER_QUEUE,
    idleTimeout: IDLE_MS,
    recordTiming: false,
    resourceLimits: { maxOldGenerationSizeMb: HEAP_MB },
  });
}

/** Cloning would copy a large file in one step. This copies it in pieces, and the copy can be transferred. */
async function copyLargeBytes(
  tenantId: string,
  given: unknown,
): Promise<{ input: unknown; transferList: ArrayBuffer[] }> {
  const transferList: ArrayBuffer[] = [];
  const pieces: (() => void)[] = [];
  const input = mapLargeBytes(given, (bytes) => {
    const copy = new Uint8Array(bytes.length);
    transferList.push(copy.buffer);
    for (let at = 0; at < bytes.length; at += MIB)
      pieces.push(() => copy.set(bytes.subarray(at, at + MIB), at));
    return copy;
  });
  await mapPaced(tenantId, pieces, (copyPiece) => copyPiece());
  return { input, transferList };
}

async function send(tenantId: string, request: JobRequest, signal?: AbortSignal): Promise<unknown> {
  const { input, transferList } = await copyLargeBytes(tenantId, request.input);
  signal?.throwIfAborted();
  const threads = await (pool ??= openPool());
  const overdue = new AbortController();
  const timer = setTimeout(() => overdue.abort(), request.timeoutMs + START_MS);
  try {
    return await threads.run(
      { ...request, input },
      {
        transferList,
        signal: AbortSignal.any([overdue.signal, ...(signal ? [signal] : [])]),
      },
    );
  } catch (error) {
    signal?.throwIfAborted();
    if (overdue.signal.aborted) throw new OverrunError(`It timed out after ${request.timeoutMs} ms`);
    const isOutOfMemory = (error as NodeJS.ErrnoException).code === 'ERR_WORKER_OUT_OF_MEMORY';
    throw isOutOfMemory ? new OverrunError('It ran out of memory') : error;
  } finally {
    clearTimeout(timer);
  }
}

/** Runs a job on the process's one pool of threads. Throws `OverrunError`, or the `Problem` that the job threw. */
export async function runInThread<Input, Output>(
  job: ThreadJob<Input, Output>,
  tenantId: string,
  input: Input,
  signal?: AbortSignal,
): Promise<Output> {
  const sent = job.isJson ? await runPaced(tenantId, () => JSON.stringify(input)) : input;
  const request = { ...job, module: pathToFileURL(shippedPath(job.module)).href, input: sent };
  const queue = job.timeoutMs <= SHORT_JOB_MS ? shortJobs : longJobs;
  // With a permit, a job that is stopped while it waits lets go of its input.
  const permit = new TenantPermit(queue, tenantId, signal ?? new AbortController().signal);
  await permit.acquire();
  const reply = (await send(tenantId, request, signal).finally(() => permit.release())) as JobReply<Output>;
  if ('overrun' in reply) throw new OverrunError(reply.overrun);
  if ('problem' in reply) throw new Problem(reply.problem.code, reply.problem.message, reply.problem.extra);
  if (!job.isJson) return reply.output;
  return runPaced(tenantId, () => (JSON.parse(reply.output as string) as { output: Output }).output);
}

/**
 * For a job that is nearly always quick, and not worth a thread then. `work` is the job's own function. It gets
 * 20 ms here while the tenant is within its share of the event loop, and otherwise starts afresh on a thread,
 * so it must not change its input. The deadline can stop it anywhere, so it must not use Zod or anything else that
 * sets itself up on first use.
 */
export async function runInlineFirst<Input, Output>(
  job: ThreadJob<Input, Output>,
  work: (input: Input) => Output,
  tenantId: string,
  input: Input,
): Promise<Output> {
  if (eventLoopWaitMs(tenantId) === 0) {
    try {
      return runChargedToTenant(tenantId, () => runWithDeadline(INLINE_MS, () => work(input)));
    } catch (error) {
      if (!(error instanceof OverrunError)) throw error;
    }
  }
  return runInThread(job, tenantId, input);
}
