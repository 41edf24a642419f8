import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import pLimit, { type LimitFunction } from 'p-limit';
import type { Piscina } from 'piscina';
import type { RunningCall } from '#calls';
import { Config, shippedPath, VERSION } from '#config';
import { Problem } from '#contracts';
import { Gate, readBody } from '#egress';
import { Lifecycle } from '#telemetry';
import type { Page } from './readers/page.js';
import type { Job, Readers, Reading } from './readers/thread.js';

const THREADS = 4;
const THREADS_PER_TENANT = 2;
const THREAD_HEAP_MB = 384;
const THREAD_IDLE_MS = 30_000;
const READ_TIMEOUT_MS = 10_000;

type ResultOf<Name extends keyof Readers> = Awaited<ReturnType<Readers[Name]>>;

export type Fetcher = Pick<RunningCall, 'tenant' | 'egress' | 'signal'>;

export const USER_AGENT = `Mozilla/5.0 (compatible; Skillyard/${VERSION})`;

/** Models often leave the scheme out. */
export const withScheme = (url: string): string =>
  /^[a-z][\w+.-]*:(?!\d)/i.test(url.trim()) ? url.trim() : `https://${url.trim()}`;

export const cutNote = ({ truncated }: Page): string =>
  truncated ? '\n[Only the start of this very large page was read.]' : '';

export function jsonOf({ url, bytes }: Page): unknown {
  try {
    return JSON.parse(new TextDecoder().decode(bytes));
  } catch {
    throw new Problem('upstream_failed', `${new URL(url).host} did not answer with JSON.`);
  }
}

/** Fetches documents and reads them on other threads, where one that is huge or deeply nested can be stopped. */
@Injectable()
export class Pages {
  private pool?: Promise<Piscina>;
  /** Jobs wait here and not in the pool, so that a job's time starts when it has a thread. */
  private readonly threads = pLimit(THREADS);
  private readonly turns = new LRUCache<string, LimitFunction>({
    max: 1000,
    memoMethod: () => pLimit(THREADS_PER_TENANT),
  });

  constructor(
    private readonly config: Config,
    private readonly gate: Gate,
    lifecycle: Lifecycle,
  ) {
    lifecycle.onStop('resources', async () => (await this.pool)?.destroy());
  }

  /** A status from 400 up is a failure. */
  async get({ egress }: Fetcher, url: string, headers: Record<string, string> = {}): Promise<Page> {
    const page = await this.load(
      await this.gate.fetch(withScheme(url), { headers: { 'user-agent': USER_AGENT, ...headers } }, egress),
    );
    if (page.status >= 400)
      throw new Problem('upstream_failed', `${new URL(page.url).host} answered HTTP ${page.status}.`);
    return page;
  }

  async load(response: Response): Promise<Page> {
    const { url, status, headers } = response;
    return {
      url,
      status,
      headers: Object.fromEntries(headers),
      ...(await readBody(response, this.config.maxPageBytes)),
    };
  }

  async read<Name extends keyof Readers>(
    { tenant, signal }: Fetcher,
    reader: Name,
    page: Parameters<Readers[Name]>[0],
    options: Parameters<Readers[Name]>[1],
  ): Promise<ResultOf<Name>> {
    const onThread = async (): Promise<Reading<ResultOf<Name>>> => {
      const pool = await (this.pool ??= openPool());
      const job: Job = { reader, page, options };
      const limit = AbortSignal.any([signal, AbortSignal.timeout(READ_TIMEOUT_MS)]);
      return (await pool.run(job, { signal: limit }).catch((error: unknown) => {
        signal.throwIfAborted();
        const isTooMuch =
          limit.aborted ||
          error instanceof RangeError ||
          (error as { code?: string }).code === 'ERR_WORKER_OUT_OF_MEMORY';
        throw isTooMuch
          ? new Problem('too_large', 'The document is too large or too deeply nested to read.')
          : error;
      })) as Reading<ResultOf<Name>>;
    };
    const reading = await this.turns.memo(tenant.id)(() => this.threads(onThread));
    if ('code' in reading) throw new Problem(reading.code, reading.message);
    return reading.result;
  }
}

async function openPool(): Promise<Piscina> {
  const { Piscina } = await import('piscina');
  return new Piscina({
    filename: shippedPath('dist/libs/builtins/src/web/readers/thread.js'),
    name: 'read',
    minThreads: 0,
    maxThreads: THREADS,
    idleTimeout: THREAD_IDLE_MS,
    resourceLimits: { maxOldGenerationSizeMb: THREAD_HEAP_MB },
  });
}
