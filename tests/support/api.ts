import { findDeparture } from './contract.js';
import { WAIT_MS } from './until.js';

/** The benchmark and the chaos run use this class too, and must not spend time on checks. */
const checksReplies = process.env.JEST_WORKER_ID !== undefined;

export interface Reply {
  status: number;
  headers: Headers;
  /** Parsed if it is JSON, else text. */
  body: any;
  bytes: Buffer;
}

/** Speaks plain HTTP to a gateway with one key, as an outside program would. */
export class Api {
  constructor(
    readonly url: string,
    readonly key = '',
    readonly tenantId = '',
    readonly keyId = '',
  ) {}

  /** Text and bytes are sent as they are, anything else as JSON. */
  fetch(method: string, path: string, body?: unknown, headers: Record<string, string> = {}) {
    const isRaw = body === undefined || typeof body === 'string' || ArrayBuffer.isView(body);
    return fetch(this.url + path, {
      method,
      redirect: 'manual',
      body: isRaw ? (body as string | undefined) : JSON.stringify(body),
      headers: {
        ...(this.key && { authorization: `Bearer ${this.key}` }),
        ...(!isRaw && { 'content-type': 'application/json' }),
        ...headers,
      },
    });
  }

  /** Fails if the reply is not as the OpenAPI document describes. */
  async send(method: string, path: string, body?: unknown, headers?: Record<string, string>): Promise<Reply> {
    const response = await this.fetch(method, path, body, headers);
    const bytes = Buffer.from(await response.arrayBuffer());
    const departure = checksReplies && findDeparture(method, path, response, bytes);
    if (departure)
      throw new Error(
        `${method} ${path}: the ${response.status} reply departs from docs/openapi.json: ${departure}`,
      );
    const isJson = bytes.length > 0 && /[/+]json\b/.test(response.headers.get('content-type') ?? '');
    return {
      status: response.status,
      headers: response.headers,
      body: isJson ? JSON.parse(bytes.toString()) : bytes.toString(),
      bytes,
    };
  }

  /** The body of a reply that must be a 2xx. */
  async ok(method: string, path: string, body?: unknown, headers?: Record<string, string>) {
    const reply = await this.send(method, path, body, headers);
    if (reply.status >= 300) throw new Error(`${method} ${path}: ${reply.status} ${reply.bytes}`);
    return reply.body;
  }

  get(path: string) {
    return this.ok('GET', path);
  }

  /** A call that must be accepted. */
  call(tool: string, args: object = {}, options: object = {}) {
    return this.ok('POST', '/v1/calls', { tool, args, waitMs: WAIT_MS, ...options });
  }

  /** The call once it has ended. */
  ended(call: { id: string }) {
    return this.get(`/v1/calls/${call.id}?waitMs=${WAIT_MS + 10_000}`);
  }

  /** Another key of the same tenant. */
  async withKey(key: object) {
    const issued = await this.ok('POST', '/v1/keys', { name: 'test', role: 'agent', ...key });
    return new Api(this.url, issued.key, this.tenantId, issued.id);
  }

  /** The same key at another gateway. */
  at({ url }: { url: string }) {
    return new Api(url, this.key, this.tenantId, this.keyId);
  }

  /** Installs a skill from files; objects are written as JSON. */
  install(files: Record<string, string | object>) {
    const texts = Object.entries(files).map(([path, file]) => [
      path,
      typeof file === 'string' ? file : JSON.stringify(file),
    ]);
    return this.ok('POST', '/v1/skills', { files: Object.fromEntries(texts) });
  }
}
