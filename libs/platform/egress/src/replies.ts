import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib';
import { interceptors, type Dispatcher } from 'undici';
import { errorMessage, Problem } from '#shared/contracts';
import { formatDestination, type Destination } from './addresses.js';

/** Carries a reply's `Content-Encoding` past the decoders, which remove that header. */
const GIVEN_ENCODING = 'skillyard-given-encoding';
/** One unknown encoding in a list keeps the others from being undone. Labels such as `utf-8` do no harm. */
const COMPRESSED = /gzip|deflate|compress|\b(br|xz|bzip2|lz4)\b/i;
const MAX_BROTLI_REPLIES = 32;
const EMPTY_BODIES = new Map([
  ['gzip', gzipSync('')],
  ['x-gzip', gzipSync('')],
  ['deflate', deflateSync('')],
  ['br', brotliCompressSync('')],
]);

/** The bodies that each tenant has open. One that was dropped unread goes, with its decoder, when it is collected. */
const brotliBodies = new Map<string, Set<WeakRef<object>>>();

/** Some servers label an empty body as compressed, and zlib takes that for a cut stream. */
const noteEncoding: Dispatcher.DispatcherComposeInterceptor = (dispatch) => (options, handler) => {
  /** What the decoder is given if an error's body turns out empty. */
  let emptyBody: Buffer | undefined;
  return dispatch(options, {
    onRequestStart: handler.onRequestStart?.bind(handler),
    onResponseData(controller, chunk) {
      if (chunk.length > 0) emptyBody = undefined;
      handler.onResponseData?.(controller, chunk);
    },
    onResponseEnd(controller, trailers) {
      if (emptyBody) handler.onResponseData?.(controller, emptyBody);
      handler.onResponseEnd?.(controller, trailers);
    },
    onResponseError: handler.onResponseError?.bind(handler),
    onResponseStart(controller, status, headers, message) {
      const isEmpty = headers['content-length'] === '0';
      const encoding = isEmpty ? '' : String(headers['content-encoding'] ?? '');
      if (status >= 400 && options.method !== 'HEAD') emptyBody = EMPTY_BODIES.get(encoding.toLowerCase());
      const shown = isEmpty ? { ...headers, 'content-encoding': undefined } : headers;
      // `fetch` reads the raw list.
      if (encoding && Array.isArray(controller.rawHeaders))
        (controller.rawHeaders as Buffer[]).push(Buffer.from(GIVEN_ENCODING), Buffer.from(encoding));
      handler.onResponseStart?.(controller, status, shown, message);
    },
  });
};

/** `fetch` can decompress, but accepts a truncated stream as complete. */
export const strictDecompression = [noteEncoding, interceptors.decompress({ skipErrorResponses: false })];

/** Counts a Brotli body until the returned function is called. Undefined if the tenant has too many open. */
function countBrotliBody(tenantId: string, body: object): (() => void) | undefined {
  const open = new Set([...(brotliBodies.get(tenantId) ?? [])].filter((earlier) => earlier.deref()));
  if (open.size >= MAX_BROTLI_REPLIES) return undefined;
  const reference = new WeakRef(body);
  brotliBodies.set(tenantId, open.add(reference));
  return () => {
    const now = brotliBodies.get(tenantId);
    if (now?.delete(reference) && now.size === 0) brotliBodies.delete(tenantId);
  };
}

/** Refuses an encoding that cannot be undone safely. A body that breaks off fails with only "terminated"; the cause is one level down. */
export function withCheckedBody(
  tenantId: string,
  response: Response,
  destination: Destination,
  signal?: AbortSignal | null,
): Response {
  const reader = response.body?.getReader();
  const headers = new Headers(response.headers);
  const encoding = headers.get(GIVEN_ENCODING) ?? '';
  headers.delete(GIVEN_ENCODING);
  if (!reader) return copyResponse(response, null, headers);
  const refuse = (cause: string): never => {
    reader.cancel().catch(() => undefined);
    throw new Error(cause);
  };
  // An error is let through, since its status says more.
  const isStillCompressed =
    response.status < 400 && encoding !== '' && COMPRESSED.test(headers.get('content-encoding') ?? '');
  const isBrotli = /\bbr\b/i.test(encoding);
  // Node's zstd decoder takes a cut stream for a whole one, and each Brotli decoder may hold 16 MiB.
  const isUnsafe = /zstd/i.test(encoding) || (isBrotli && encoding.includes(','));
  // Quoted whole, since a secret that is cut cannot be masked.
  if (isStillCompressed || isUnsafe) refuse(`it replied in the encoding ${encoding}, which is not supported`);
  if (isBrotli) {
    const uncount =
      countBrotliBody(tenantId, reader) ??
      refuse(`it replied in Brotli, and ${MAX_BROTLI_REPLIES} such replies are open already`);
    reader.closed.then(uncount, uncount);
  }
  const body = new ReadableStream<Uint8Array>(
    {
      async pull(controller) {
        const chunk = await reader.read().catch((error: unknown) => {
          signal?.throwIfAborted();
          const cause = errorMessage((error as Error).cause ?? error);
          const message = `The reply from ${formatDestination(destination)} was cut short or damaged: ${cause}`;
          throw new Problem('upstream_failed', message);
        });
        if (chunk.done) controller.close();
        else controller.enqueue(chunk.value as Uint8Array);
      },
      cancel: (reason) => reader.cancel(reason),
    },
    { highWaterMark: 0 },
  );
  return copyResponse(response, body, headers);
}

/** The constructor takes no address, and only the statuses up to 599. */
function copyResponse(response: Response, body: ReadableStream | null, headers: Headers): Response {
  return Object.defineProperties(new Response(body, { headers }), {
    url: { value: response.url },
    status: { value: response.status },
    statusText: { value: response.statusText },
    ok: { value: response.ok },
  });
}
