import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { TLSSocket } from 'node:tls';
import { Injectable } from '@nestjs/common';
import { Config } from '#platform/config';
import { Problem } from '#shared/contracts';
import { toDestination, Gate, formatDestination, type EgressRights } from '#platform/egress';
import { CertificateAuthority } from './certificate-authority.js';
import { SecretPlaceholders } from './secret-placeholders.js';

const TLS_HANDSHAKE = 0x16;
const MAX_REFUSALS = 20;
const CONNECTION_HEADERS = [
  'connection',
  'keep-alive',
  'proxy-connection',
  'proxy-authorization',
  'te',
  'trailer',
  'transfer-encoding',
  'upgrade',
];
/** Headers that the gate's client sets itself. */
const DROPPED_FROM_REQUESTS = new Set([
  ...CONNECTION_HEADERS,
  'host',
  'content-length',
  'expect',
  'accept-encoding',
]);
/** The encodings that the gate's client undoes. */
const DECODED = /^((x-)?gzip|deflate|br|zstd)(\s*,\s*((x-)?gzip|deflate|br|zstd))*$/i;

@Injectable()
export class WebProxy {
  constructor(
    readonly config: Config,
    readonly gate: Gate,
    readonly authority: CertificateAuthority,
  ) {}

  /** For one use of a sandbox. */
  open(rights: EgressRights): WebAccess {
    return new WebAccess(this, rights);
  }
}

/**
 * The HTTP proxy behind a sandbox's loopback port. It ends TLS itself and makes each request anew
 * through the gate, so only HTTP gets out, and only to the host that was checked.
 */
export class WebAccess {
  readonly secrets = new SecretPlaceholders();
  /** The first refused requests, by host. The code got each refusal as a reply, and may have hidden it. */
  readonly refusals = new Map<string, Problem>();
  /** Whether a host could not be reached or said that it is down, so that trying later may help. */
  hasMetOutage = false;
  private readonly tunnels = new WeakMap<Duplex, string>();
  private server?: Server;
  private heldBytes = 0;

  constructor(
    private readonly services: WebProxy,
    private readonly rights: EgressRights,
  ) {}

  accept(connection: Duplex): void {
    this.server ??= createServer((request, response) => void this.answer(request, response)).on(
      'connect',
      (request, socket, head) => void this.tunnel(request, socket, head).catch(() => socket.destroy()),
    );
    this.server.emit('connection', connection);
  }

  /** Some clients tunnel plain HTTP too, so the first byte decides between TLS and HTTP. */
  private async tunnel(
    { url: authority = '' }: IncomingMessage,
    socket: Duplex,
    head: Buffer,
  ): Promise<void> {
    if (this.tunnels.has(socket)) throw new Error('A tunnel within a tunnel.');
    const { host } = toDestination(new URL(`https://${authority}`));
    socket.write('HTTP/1.1 200 Connection Established\r\n\r\n');
    const [first] =
      head.length > 0
        ? [head]
        : ((await once(socket, 'readable').then(() => [socket.read() as unknown])) as [Buffer]);
    socket.unshift(first);
    const isTls = first[0] === TLS_HANDSHAKE;
    const inner = isTls
      ? new TLSSocket(socket, {
          isServer: true,
          secureContext: await this.services.authority.contextFor(host),
        })
      : socket;
    this.tunnels.set(inner, `${isTls ? 'https' : 'http'}://${authority}`);
    this.accept(inner);
  }

  private async answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    // A kept connection would be cut when the call ends, and fail the first request of the next.
    response.setHeader('connection', 'close');
    const origin = this.tunnels.get(request.socket);
    const target = request.url ?? '';
    const url = URL.parse(origin && target.startsWith('/') ? origin + target : target);
    try {
      if (!url || !/^https?:$/.test(url.protocol))
        throw new Problem('egress_refused', 'Only HTTP and HTTPS leave a sandbox.');
      await this.forward(url, request, response);
    } catch (error) {
      if (response.headersSent || response.destroyed) return void response.destroy();
      // Other errors may quote a header, with a secret in it.
      const problem =
        error instanceof Problem
          ? error
          : new Problem('bad_request', 'The gate could not send this request.');
      this.hasMetOutage ||= problem.code === 'upstream_failed';
      if (url && this.refusals.size < MAX_REFUSALS)
        this.refusals.set(formatDestination(toDestination(url)), problem);
      response.writeHead(problem.status, {
        'content-type': 'text/plain; charset=utf-8',
        'skillyard-error': problem.code,
      });
      response.end(`${problem.message}\n`);
    }
  }

  private async forward(url: URL, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const left = new AbortController();
    response.on('close', () => left.abort());
    const given = Object.entries(request.headers).filter(([name]) => !DROPPED_FROM_REQUESTS.has(name));
    const {
      url: target,
      headers,
      body,
    } = this.secrets.swapIn({
      url,
      headers: new Headers(given.map(([name, value]): [string, string] => [name, String(value)])),
      body: await this.readRequestBody(request, left.signal),
    });
    const reply = await this.services.gate.fetch(
      target,
      {
        method: request.method,
        headers,
        body: body.length > 0 ? body : undefined,
        redirect: 'manual',
        signal: left.signal,
      },
      this.rights,
    );

    this.hasMetOutage ||= reply.status >= 500 || reply.status === 429;
    const scrubber = await this.secrets.swapOut(url);
    const encoding = reply.headers.get('content-encoding') ?? 'identity';
    const isDecoded = DECODED.test(encoding);
    if (scrubber && !isDecoded && encoding.toLowerCase() !== 'identity') {
      throw new Problem(
        'upstream_failed',
        `${url.host} replied in an encoding that cannot be checked for secrets.`,
      );
    }
    const dropped = [...CONNECTION_HEADERS];
    if (isDecoded) dropped.push('content-encoding');
    if (isDecoded || (scrubber && reply.body)) dropped.push('content-length');
    for (const [name, value] of reply.headers) {
      const holdsSecret = scrubber !== undefined && scrubber.text(name) !== name;
      if (!dropped.includes(name) && !holdsSecret)
        response.appendHeader(name, scrubber?.text(value) ?? value);
    }
    response.writeHead(reply.status).flushHeaders();
    const chunks = reply.body as AsyncIterable<Uint8Array> | null;
    await pipeline(chunks ? (scrubber?.stream(chunks) ?? chunks) : [], response);
  }

  /** Bodies are buffered whole, so concurrent requests share a size limit. */
  private async readRequestBody(request: IncomingMessage, done: AbortSignal): Promise<Buffer> {
    const { maxFileBytes } = this.services.config;
    const chunks: Buffer[] = [];
    let size = 0;
    done.addEventListener('abort', () => (this.heldBytes -= size));
    for await (const chunk of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
      chunks.push(chunk);
      size += chunk.length;
      this.heldBytes += chunk.length;
      if (this.heldBytes > maxFileBytes)
        throw new Problem('too_large', `A sandbox may be sending at most ${maxFileBytes} bytes at once.`);
    }
    return Buffer.concat(chunks);
  }
}
