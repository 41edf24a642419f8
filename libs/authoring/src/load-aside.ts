import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { shippedPath } from '#config';
import { KIB, Problem, type Bundle, type JsonObject, type ProblemCode } from '#contracts';
import { loadSkill } from '#formats';

const LARGE_BYTES = 64 * KIB;
const HEAP_MB = 1536;
const TIMEOUT_MS = 120_000;

type Loaded = ReturnType<typeof loadSkill>;
export type LoadReply = { loaded: Loaded } | { code: ProblemCode; message: string; extra: JsonObject };

let last: Promise<unknown> = Promise.resolve();

async function loadInThread(bundle: Bundle): Promise<Loaded> {
  const thread = new Worker(shippedPath('dist/libs/authoring/src/load-thread.js'), {
    workerData: bundle,
    resourceLimits: { maxOldGenerationSizeMb: HEAP_MB },
  });
  try {
    const [reply] = (await once(thread, 'message', { signal: AbortSignal.timeout(TIMEOUT_MS) })) as [
      LoadReply,
    ];
    if ('loaded' in reply) return reply.loaded;
    throw new Problem(reply.code, reply.message, reply.extra);
  } catch (error) {
    if (!['ERR_WORKER_OUT_OF_MEMORY', 'ABORT_ERR'].includes((error as { code: string }).code)) throw error;
    throw new Problem('too_large', 'The document is too large to read. Send it as JSON, or split it.');
  } finally {
    await thread.terminate();
  }
}

/** Parsing a large document takes seconds, so it is done off the event loop, one at a time. */
export async function loadAside(bundle: Bundle): Promise<Loaded> {
  if (![...bundle].some(([path, { length }]) => length > LARGE_BYTES && /\.(json|ya?ml)$/i.test(path)))
    return loadSkill(bundle);
  const loading = last.then(() => loadInThread(bundle));
  last = loading.then(
    () => undefined,
    () => undefined,
  );
  return loading;
}
