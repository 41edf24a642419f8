import { EventSourceParserStream } from 'eventsource-parser/stream';
import type { Page, ProblemBody } from '#shared/contracts';
import { encodeBody, isStream } from './request-body.js';

export interface ClientOptions {
  url: string;
  /** An API key, or a JWT of the tenant's provider. */
  key?: string;
  /** The tenant's slug, which a JWT needs where an install has several tenants. */
  tenant?: string;
  headers?: Record<string, string>;
  /** How often a request that is safe to repeat is tried again (default 5). */
  retries?: number;
  /** How long a wait for an accepted call goes on while the gateway is away (default two minutes). */
  outageMs?: number;
}

export interface RequestOptions {
  query?: Record<string, string | number | boolean | undefined>;
  /** A Blob, FormData or bytes are sent as they are, anything else as JSON. */
  body?: unknown;
  headers?: Record<string, string>;
  idempotencyKey?: string;
  signal?: AbortSignal;
}

const OPTION_NAMES = ['query', 'body', 'headers', 'idempotencyKey', 'signal'];

export function describeUnknownOption(options: RequestOptions): string | undefined {
  const [name] =
    Object.entries(options).find(([key, value]) => value !== undefined && !OPTION_NAMES.includes(key)) ?? [];
  return name && `"${name}" is not an option of a request. The options are ${OPTION_NAMES.join(', ')}.`;
}

/** A refusal from the gateway, or (`code: "unreachable"`) no answer from it. */
export class SkillyardError extends Error {
  override readonly name = 'SkillyardError';
  /** The call was accepted, and may still run. Wait for it rather than make it again. */
  callId?: string;
  /** The request may have been accepted. Repeat it under this key, and it takes effect only once. */
  idempotencyKey?: string;

  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
    readonly problem?: ProblemBody,
  ) {
    super(message);
  }
}

const PASSING_TROUBLE = ['unreachable', 'unavailable', 'too_many_unfinished', 'tenant_busy'];
const FIRST_RETRY_MS = 200;

export const isPassing = (error: unknown): boolean =>
  error instanceof SkillyardError && PASSING_TROUBLE.includes(error.code);

export const sleepWithJitter = (aboutMs: number): Promise<void> =>
  new Promise((resolve) => setTimeout(resolve, aboutMs * (0.5 + Math.random())));

function showStreamWarning(comment: string): void {
  if (comment.startsWith('warning: ')) console.warn(`Skillyard ${comment}`);
}

async function readError(response: Response): Promise<SkillyardError> {
  const problem = (await response.json().catch(() => undefined)) as Partial<ProblemBody> | undefined;
  const { status } = response;
  // Without a problem body, the answer came from a proxy in front of the gateway.
  if (!problem?.error)
    return new SkillyardError(status, status >= 502 ? 'unreachable' : 'http_error', `HTTP ${status}`);
  return new SkillyardError(status, problem.code ?? 'http_error', problem.error, problem as ProblemBody);
}

/** `fetch` would refuse a bad value as if the network had failed, and quote it, though it may be the key. */
function toHeaders(values: Record<string, string>): Headers {
  const headers = new Headers();
  for (const [name, value] of Object.entries(values)) {
    try {
      headers.append(name, value);
    } catch {
      throw new SkillyardError(
        0,
        'invalid_request',
        `The header ${name} cannot be sent as it is. Look for a line break or a character outside Latin-1.`,
      );
    }
  }
  return headers;
}

/** Untyped requests, with errors as exceptions and retries where they are safe. */
export class Transport {
  constructor(protected readonly options: ClientOptions) {}

  async fetch(method: string, path: string, options: RequestOptions = {}): Promise<Response> {
    // Only a warning, since programs pass wider objects to the untyped methods.
    const fault = describeUnknownOption(options);
    if (fault) console.warn(`Skillyard: ${fault}`);
    const isRepeatable = ['GET', 'PUT'].includes(method) || Boolean(options.idempotencyKey);
    const retries = isRepeatable ? (this.options.retries ?? 5) : 0;
    for (let attempt = 0; ; attempt++) {
      try {
        return await this.fetchOnce(method, path, options);
      } catch (error) {
        if (error instanceof SkillyardError) error.idempotencyKey = options.idempotencyKey;
        if (attempt >= retries || !isPassing(error)) throw error;
        await sleepWithJitter(FIRST_RETRY_MS * 2 ** attempt);
      }
    }
  }

  async request<Reply>(method: string, path: string, options?: RequestOptions): Promise<Reply> {
    const response = await this.fetch(method, path, options);
    return (response.status === 204 ? undefined : await response.json()) as Reply;
  }

  /** Every item of a list, across its pages. */
  async all<Item>(path: string, query: RequestOptions['query'] = {}): Promise<Item[]> {
    const items: Item[] = [];
    let cursor: string | undefined;
    do {
      const page: Page<Item> = await this.request('GET', path, { query: { ...query, cursor } });
      items.push(...page.items);
      cursor = page.nextCursor ?? undefined;
    } while (cursor);
    return items;
  }

  async *stream<Event extends { event: string; data: unknown }>(
    path: string,
    options: RequestOptions = {},
  ): AsyncGenerator<Event> {
    const headers = { ...options.headers, accept: 'text/event-stream' };
    const { body } = await this.fetch('GET', path, { ...options, headers });
    for await (const { event, data } of body
      ?.pipeThrough(new TextDecoderStream())
      .pipeThrough(new EventSourceParserStream({ onComment: showStreamWarning })) ?? []) {
      yield { event, data: JSON.parse(data) as unknown } as Event;
    }
  }

  private async fetchOnce(
    method: string,
    path: string,
    { query = {}, body, headers, idempotencyKey, signal }: RequestOptions,
  ): Promise<Response> {
    const { key, tenant } = this.options;
    // A URL resolves these, even escaped, so a name or a file's path could lead to another route.
    if (/\/(\.|%2e){1,2}([/?]|$)/i.test(path))
      throw new SkillyardError(
        0,
        'invalid_request',
        `"." and ".." cannot be part of a path or a name: ${path}`,
      );
    const url = new URL(this.options.url.replace(/\/$/, '') + path);
    for (const [name, value] of Object.entries(query))
      if (value !== undefined) url.searchParams.set(name, String(value));
    // A stream could not be sent again when the request is retried.
    if (isStream(body))
      throw new SkillyardError(
        0,
        'invalid_request',
        'A stream cannot be sent. Give a Blob, as from fs.openAsBlob.',
      );
    const encoded = encodeBody(body);
    const response = await fetch(url, {
      method,
      signal,
      body: encoded,
      headers: toHeaders({
        ...(key && { authorization: `Bearer ${key}` }),
        ...(tenant && { 'skillyard-tenant': tenant }),
        ...(typeof encoded === 'string' && { 'content-type': 'application/json' }),
        ...(idempotencyKey && { 'idempotency-key': idempotencyKey }),
        ...this.options.headers,
        ...headers,
      }),
    }).catch(() => {
      signal?.throwIfAborted();
      throw new SkillyardError(0, 'unreachable', `No Skillyard answers at ${url.origin}.`);
    });
    if (!response.ok) throw await readError(response);
    return response;
  }
}
