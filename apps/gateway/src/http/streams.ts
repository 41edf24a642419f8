import { Readable } from 'node:stream';
import { create as contentDisposition } from 'content-disposition';
import type { FastifyReply } from 'fastify';
import { runPaced, TenantLimiter, TenantPermit } from '#platform/process';
import { log } from '#platform/telemetry';
import { endWithCredential } from './transfers.js';

const KEEP_ALIVE_MS = 15_000;
const EXPORT_IDLE_MS = 300_000;
const LONG_LIST_BATCH = 10;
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
  if (reply.raw.destroyed) left.abort(CLIENT_LEFT);
  reply.raw.on('close', () => left.abort(CLIENT_LEFT));
  return AbortSignal.any([left.signal, stopping]);
}

/**
 * Warnings go as comments, which no client can mistake for an event. The frames are written without a pipe, which
 * would make several errors with stack traces for each client that leaves.
 */
export async function sendEvents(
  reply: FastifyReply,
  events: AsyncIterable<ServerEvent>,
  warnings: string[] = [],
): Promise<void> {
  const { raw, request } = reply.hijack();
  raw.writeHead(200, {
    'content-type': 'text/event-stream',
    'cache-control': 'no-store',
    'x-accel-buffering': 'no',
  });
  if (request.method === 'HEAD') raw.end();
  const isOpen = (): boolean => !raw.destroyed && !raw.writableEnded;
  const write = (frame: string): boolean => isOpen() && raw.write(frame);
  let resume = (): void => undefined;
  for (const name of ['drain', 'close']) raw.on(name, () => resume());

  write(': open\n\n');
  for (const warning of warnings) write(`: warning: ${warning.replace(/[\r\n]/g, ' ')}\n\n`);
  const keepAlive = setInterval(write, KEEP_ALIVE_MS, ': waiting\n\n');
  try {
    for await (const { event, id, data } of events) {
      const hasRoom = write(`${id ? `id: ${id}\n` : ''}event: ${event}\ndata: ${JSON.stringify(data)}\n\n`);
      if (!isOpen()) break;
      if (!hasRoom) await new Promise<void>((resolve) => (resume = resolve));
    }
    if (isOpen()) raw.end();
  } catch (err) {
    if (isOpen()) log.warn({ err }, 'event stream failed');
    // The status is already sent, so only a broken connection can show the failure.
    raw.destroy();
  } finally {
    clearInterval(keepAlive);
  }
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

function closeWhenIdle({ raw }: FastifyReply): void {
  raw.setTimeout(EXPORT_IDLE_MS, () => raw.destroy());
}

function startExport(
  limiter: TenantLimiter,
  reply: FastifyReply,
  chunks: Download['bytes'],
): Download['bytes'] {
  closeWhenIdle(reply);
  return exportInTurn(limiter, findTenant(reply), chunks);
}

async function* writeList(
  tenantId: string,
  field: string,
  batches: AsyncIterable<unknown[]> | Iterable<unknown[]>,
  buildRest: (count: number) => object,
): AsyncGenerator<string> {
  // Nothing is sent before the first batch is read, so that its failure is an ordinary error reply.
  const opening = `{"${field}":[`;
  let count = 0;
  for await (const batch of batches) {
    if (batch.length === 0) continue;
    const items = await runPaced(tenantId, () => JSON.stringify(batch).slice(1, -1));
    yield (count === 0 ? opening : ',') + items;
    count += batch.length;
  }
  yield `${count === 0 ? opening : ''}],${JSON.stringify(buildRest(count)).slice(1)}`;
}

function sendJson(reply: FastifyReply, chunks: Download['bytes']): FastifyReply {
  return reply
    .header('content-type', 'application/json; charset=utf-8')
    .send(Readable.from(chunks, { objectMode: false }));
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
  endWithCredential(reply.request, reply.raw);
  const chunks = writeList(findTenant(reply), 'items', batches, buildRest);
  return sendJson(reply, startExport(openLists, reply, chunks));
}

/** For a list whose items share large parts, so that it is far longer as JSON than in memory. */
export function sendLongList<Field extends string>(
  reply: FastifyReply,
  field: Field,
  load: () => Promise<Record<Field, unknown[]>>,
): Promise<void> {
  const tenantId = findTenant(reply);
  endWithCredential(reply.request, reply.raw);
  return openLists.run(tenantId, async () => {
    const { [field]: items, ...rest } = await load();
    const batches = Array.from({ length: Math.ceil(items.length / LONG_LIST_BATCH) }, (_, index) =>
      items.slice(index * LONG_LIST_BATCH, (index + 1) * LONG_LIST_BATCH),
    );
    closeWhenIdle(reply);
    await sendJson(
      reply,
      writeList(tenantId, field, batches, () => rest),
    );
  });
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
