import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { shippedPath } from '#config';
import { KIB, Problem, type Bundle, type JsonObject, type ProblemCode } from '#contracts';
import { codeFiles, filesLike, loadSkill, type File } from '#formats';

const LARGE_DOCUMENT_BYTES = 64 * KIB;
const LARGE_CODE_BYTES = 512 * KIB;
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

const sizeOf = (files: File[]): number => files.reduce((sum, { content }) => sum + content.length, 0);

/** Parsing large documents and searching much code take seconds, so they are done off the event loop, one at a time. */
export async function loadAside(bundle: Bundle): Promise<Loaded> {
  const isLarge =
    sizeOf(filesLike(bundle, /\.(json|ya?ml)$/i)) > LARGE_DOCUMENT_BYTES ||
    sizeOf(codeFiles(bundle)) > LARGE_CODE_BYTES;
  if (!isLarge) return loadSkill(bundle);
  const loading = last.then(() => loadInThread(bundle));
  last = loading.then(
    () => undefined,
    () => undefined,
  );
  return loading;
}
