import type { Page } from '#shared/contracts';
import type {
  Argument,
  Input,
  Item,
  JsonPath,
  ListPath,
  Method,
  Path,
  Reply,
  ServerEvent,
  StreamPath,
  UrlInput,
} from './routes.js';
import { describeUnknownOption, SkillyardError, Transport, type RequestOptions } from './transport.js';

type AnyInput = RequestOptions & { params?: Record<string, string | undefined> };

function fillPath(template: string, params: AnyInput['params'] = {}): string {
  // A `user` that is dropped here would turn a request about one user into one about the tenant.
  const unused = Object.keys(params).find(
    (name) => params[name] !== undefined && !template.includes(`{${name}}`),
  );
  if (unused !== undefined)
    throw new SkillyardError(
      0,
      'invalid_request',
      `${template} has no {${unused}}. It may belong in query or body.`,
    );
  return template.replace(/\{(\w+)\}/g, (_, name: string) => {
    const value = params[name];
    if (value === undefined)
      throw new SkillyardError(0, 'invalid_request', `${template} needs params.${name}.`);
    const encoded = encodeURIComponent(value);
    // A file's path is the only parameter that spans segments.
    return name === 'path' ? encoded.replaceAll('%2F', '/') : encoded;
  });
}

function toRequest(template: string, [input = {}]: unknown[]): [path: string, options: RequestOptions] {
  const { params, ...options } = input as AnyInput;
  const fault = describeUnknownOption(options);
  if (fault) throw new SkillyardError(0, 'invalid_request', fault);
  return [fillPath(template, params), options];
}

/** The headers of an edit that must start from this version. Null stands for a thing that did not exist. */
export function ifUnchanged(etag: string | null): Record<string, string> {
  return etag === null ? { 'if-none-match': '*' } : { 'if-match': etag };
}

/** Lets a value of unknown shape, such as a user's input, into a typed request. The gateway validates it. */
export function unchecked(value: unknown): never {
  return value as never;
}

/** A resource with its version. Send `etag` as `If-Match` to edit it only if nobody else has. */
export interface Versioned<Value> {
  value: Value;
  etag: string | null;
}

/** Every route of the OpenAPI document. The path template selects the types of the input and the reply. */
export class TypedClient extends Transport {
  async get<P extends JsonPath<'GET'>>(
    path: P,
    ...input: Argument<Input<'GET', P>>
  ): Promise<Reply<'GET', P>> {
    return this.request('GET', ...toRequest(path, input));
  }

  async getVersioned<P extends JsonPath<'GET'>>(
    path: P,
    ...input: Argument<Input<'GET', P>>
  ): Promise<Versioned<Reply<'GET', P>>> {
    const response = await this.fetch('GET', ...toRequest(path, input));
    return { value: (await response.json()) as Reply<'GET', P>, etag: response.headers.get('etag') };
  }

  async post<P extends JsonPath<'POST'>>(
    path: P,
    ...input: Argument<Input<'POST', P>>
  ): Promise<Reply<'POST', P>> {
    return this.request('POST', ...toRequest(path, input));
  }

  async put<P extends JsonPath<'PUT'>>(
    path: P,
    ...input: Argument<Input<'PUT', P>>
  ): Promise<Reply<'PUT', P>> {
    return this.request('PUT', ...toRequest(path, input));
  }

  async patch<P extends JsonPath<'PATCH'>>(
    path: P,
    ...input: Argument<Input<'PATCH', P>>
  ): Promise<Reply<'PATCH', P>> {
    return this.request('PATCH', ...toRequest(path, input));
  }

  async delete<P extends JsonPath<'DELETE'>>(
    path: P,
    ...input: Argument<Input<'DELETE', P>>
  ): Promise<Reply<'DELETE', P>> {
    return this.request('DELETE', ...toRequest(path, input));
  }

  /** One page of a list. Unlike `get`, it can be called by code that is generic over lists. */
  async page<P extends ListPath>(path: P, ...input: Argument<Input<'GET', P>>): Promise<Page<Item<P>>> {
    return this.request('GET', ...toRequest(path, input));
  }

  /** Every item of a list, across its pages. */
  async list<P extends ListPath>(path: P, ...input: Argument<UrlInput<'GET', P>>): Promise<Item<P>[]> {
    const [filled, { query }] = toRequest(path, input);
    return this.all(filled, query);
  }

  /** Server-sent events, as they arrive. */
  async *events<P extends StreamPath>(
    path: P,
    ...input: Argument<Input<'GET', P>>
  ): AsyncGenerator<ServerEvent<P>> {
    yield* this.stream<ServerEvent<P>>(...toRequest(path, input));
  }

  /** The response with its body unread, for downloads and other replies that are not JSON. */
  async send<M extends Method, P extends Path<M>>(
    method: M,
    path: P,
    ...input: Argument<Input<M, P>>
  ): Promise<Response> {
    return this.fetch(method, ...toRequest(path, input));
  }
}
