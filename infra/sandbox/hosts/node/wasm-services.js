// The web and a store for WebAssembly skills. Imports cannot wait for a promise, so both are synchronous.
import { spawnSync } from 'node:child_process';
import { hash, randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const MAX_REPLY_BYTES = 8 * 1024 * 1024;
const STATUS_DIGITS = 3;
const MAX_REDIRECTS = 50;
const CURL = ['--silent', '--show-error', '--globoff', '--proto', '=http,https'];

/** @param {{ url: URL, verb: string, headers: Headers, body?: string | Uint8Array }} request */
function sendOnce({ url, verb, headers, body }) {
  const args = [
    ...CURL,
    ...(verb === 'HEAD' ? ['--head'] : ['--request', verb]),
    ...[...headers].flatMap(([name, value]) => ['--header', `${name}: ${value}`]),
    ...(body === undefined ? [] : ['--data-binary', '@-']),
    ...['--write-out', '%{http_code}%{stderr}%{redirect_url}', '--url', url.href],
  ];
  const { status, stdout, stderr, error } = spawnSync('curl', args, {
    input: body,
    maxBuffer: MAX_REPLY_BYTES,
  });
  if (error?.code === 'ENOBUFS') throw new Error(`The reply is over ${MAX_REPLY_BYTES} bytes.`);
  if (status !== 0) throw error ?? new Error(String(stderr).trim());
  return {
    status: Number(stdout.subarray(-STATUS_DIGITS)),
    body: stdout.subarray(0, -STATUS_DIGITS),
    location: String(stderr),
  };
}

/**
 * Follows redirects itself, since curl would repeat a DELETE or a PUT at the address that a 303 names.
 * @param {{ url: string, method?: string, headers?: Record<string, string>, body?: string | Uint8Array }} request
 * @returns {{ status: number, body: Buffer }}
 */
export function send({ url, method, headers: given, body }) {
  const headers = new Headers(given);
  if (body !== undefined && !headers.has('content-type')) headers.set('content-type', 'application/json');
  const verb = method?.toUpperCase() ?? (body === undefined ? 'GET' : 'POST');
  const request = { url: new URL(url), verb, headers, body };
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const { location, ...reply } = sendOnce(request);
    if (!location) return reply;
    const next = new URL(location);
    if (next.origin !== request.url.origin)
      for (const name of ['authorization', 'cookie']) headers.delete(name);
    request.url = next;
    if (reply.status === 303 ? request.verb !== 'HEAD' : reply.status === 302 && request.verb === 'POST')
      Object.assign(request, { verb: 'GET', body: undefined });
  }
  throw new Error(`The request was redirected more than ${MAX_REDIRECTS} times.`);
}

/** A skill's values, a file each in its caller's workspace. */
export class Store {
  /** @param {string} skill */
  constructor(skill) {
    this.folder = join('/data/.feral/store', skill);
  }

  /** @param {Uint8Array} key */
  get(key) {
    const path = this.#path(key);
    return existsSync(path) ? readFileSync(path) : undefined;
  }

  /**
   * @param {Uint8Array} key
   * @param {Uint8Array} value
   */
  set(key, value) {
    const path = this.#path(key);
    const draft = `${path}.${randomUUID()}`;
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(draft, value);
    renameSync(draft, path);
  }

  #path(key) {
    return join(this.folder, hash('sha256', key));
  }
}
