import { interceptors, type Dispatcher } from 'undici';
import { errorMessage, Problem } from '#shared/contracts';
import { formatDestination, type Destination } from './addresses.js';

/** Some servers label an empty body as compressed, and zlib takes that for a cut stream. */
const skipEmptyBodies: Dispatcher.DispatcherComposeInterceptor = (dispatch) => (options, handler) =>
  dispatch(options, {
    onRequestStart: handler.onRequestStart?.bind(handler),
    onResponseData: handler.onResponseData?.bind(handler),
    onResponseEnd: handler.onResponseEnd?.bind(handler),
    onResponseError: handler.onResponseError?.bind(handler),
    onResponseStart(controller, status, headers, message) {
      const isEmpty = headers['content-length'] === '0';
      const shown = isEmpty ? { ...headers, 'content-encoding': undefined } : headers;
      handler.onResponseStart?.(controller, status, shown, message);
    },
  });

/** `fetch` can decompress, but accepts a truncated stream as complete. */
export const strictDecompression = [skipEmptyBodies, interceptors.decompress()];

/** A body that breaks off fails with only "terminated"; the cause is one level down. */
export function withNamedBodyErrors(
  response: Response,
  destination: Destination,
  signal?: AbortSignal | null,
): Response {
  const reader = response.body?.getReader();
  if (!reader) return response;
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
  // The constructor takes no address, and only the statuses up to 599.
  return Object.defineProperties(new Response(body, { headers: response.headers }), {
    url: { value: response.url },
    status: { value: response.status },
    statusText: { value: response.statusText },
    ok: { value: response.ok },
  });
}
