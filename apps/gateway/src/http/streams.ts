import { Readable } from 'node:stream';
import { create as contentDisposition } from 'content-disposition';
import type { FastifyReply } from 'fastify';
import { runPaced, TenantLimiter, TenantPermit } from '#platform/process';
import { endWithCredential } from './transfers.js';

const KEEP_ALIVE_MS = 15_000;
const EXPORT_IDLE_MS = 300_000;
/** Shared, since thousands of streams may close at once and each new error takes a stack trace. */
const CLIENT_LEFT = new DOMException('The client left.', 'AbortError');

export interface ServerEvent {
  event: string;
  id?: string;
  data: unknown;
}

/** Aborts when the client leaves or the process begins to stop. */
export function whileConnected(reply: FastifyReply, stopping: AbortSignal): AbortSignal {
  const left = new AbortController();
  reply.raw.on('close', () => left.abort(CLIENT_LEFT));
  return AbortSignal.any([left.signal, stopping]);
}

/** Warnings go as comments, which no client can mistake for an event. */
export function sendEvents(
  reply: FastifyReply,
  events: AsyncIterable<ServerEvent>,
  warnings: string[] = [],
): FastifyReply {
  async function* frames(): AsyncGenerator<string> {
    yield ': open\n\n';
    for (const warning of warnings) yield `: warning: ${warning.replace(/[\r\n]/g, ' ')}\n\n`;
    for await (const { event, id, data } of events) {
      yield `${id ? `id: ${id}\n` : ''}event: ${event}\ndata: ${JSON.stringify(data)}\n\n`;
    }
  }
  const keepAlive = setInterval(() => reply.raw.write(': waiting\n\n'), KEEP_ALIVE_MS);
  const body = Readable.from(frames()).on('close', () => clearInterval(keepAlive));
  return reply
    .headers({ 'content-type': 'text/event-stream', 'cache-control': 'no-store', 'x-accel-buffering': 'no' })
    .send(body);
}

export interface Download {
  name: string;
  contentType: string;
  /** Absent for an export, which is made page by page. */
  size?: number;
  bytes: AsyncIterable<Uint8Array | string>;
}

/** An export keeps its current page in memory for as long as its client does not read. */
const openExports = new TenantLimiter({ what: 'exports', perTenant: 8, maxWaiting: 1000 });
/** So does a whole list. It has places of its own, so that long exports do not hold it up. */
const openLists = new TenantLimiter({ what: 'whole lists', perTenant: 8, maxWaiting: 1000 });

async function* exportInTurn(
  limiter: TenantLimiter,
  tenantId: string,
  chunks: Download['bytes'],
): Download['bytes'] {
  const permit = new TenantPermit(limiter, tenantId, new AbortController().signal);
  await permit.acquire();
  try {
    yield* chunks;
  } finally {
    permit.release();
  }
}

const findTenant = (reply: FastifyReply): string => reply.request.principal?.tenantId ?? '';

function startExport(
  limiter: TenantLimiter,
  reply: FastifyReply,
  chunks: Download['bytes'],
): Download['bytes'] {
  reply.raw.setTimeout(EXPORT_IDLE_MS, () => reply.raw.destroy());
  return exportInTurn(limiter, findTenant(reply), chunks);
}

/**
 * For a list that has no pages and no cap. It is sent like an export, a batch at a time. `buildRest` gives the
 * fields that follow `items`.
 */
export function sendWholeList(
  reply: FastifyReply,
  batches: AsyncIterable<unknown[]>,
  buildRest: (count: number) => object = () => ({ nextCursor: null }),
): FastifyReply {
  const opening = '{"items":[';
  async function* chunks(): AsyncGenerator<string> {
    // Nothing is sent before the first batch is read, so that its failure is an ordinary error reply.
    let count = 0;
    for await (const batch of batches) {
      if (batch.length === 0) continue;
      const items = await runPaced(findTenant(reply), () => JSON.stringify(batch).slice(1, -1));
      yield (count === 0 ? opening : ',') + items;
      count += batch.length;
    }
    yield `${count === 0 ? opening : ''}],${JSON.stringify(buildRest(count)).slice(1)}`;
  }
  endWithCredential(reply.request, reply.raw);
  return reply
    .header('content-type', 'application/json; charset=utf-8')
    .send(Readable.from(startExport(openLists, reply, chunks()), { objectMode: false }));
}

/** Tenants' files are always downloads, so that none can run as a page of this origin. */
export function sendFile(reply: FastifyReply, { name, contentType, size, bytes }: Download): FastifyReply {
  endWithCredential(reply.request, reply.raw);
  if (size !== undefined) reply.header('content-length', size);
  const chunks = size === undefined ? startExport(openExports, reply, bytes) : bytes;
  return reply
    .headers({
      'content-type': contentType,
      'content-disposition': contentDisposition(name),
      'content-security-policy': "sandbox; default-src 'none'",
      'x-content-type-options': 'nosniff',
    })
    .send(Readable.from(chunks, { objectMode: false }));
}
