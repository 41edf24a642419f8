import { once } from 'node:events';
import {
  createServer,
  STATUS_CODES,
  type IncomingMessage,
  type Server,
  type ServerResponse,
} from 'node:http';
import type { Duplex } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { TLSSocket } from 'node:tls';
import { Injectable } from '@nestjs/common';
import { Config } from '#platform/config';
import { Problem, parseUrl } from '#shared/contracts';
import { toDestination, formatAddress, Gate, type Destination, type EgressRights } from '#platform/egress';
import { CertificateAuthority } from './certificate-authority.js';
import { BlockedRequests } from './blocked-requests.js';
import { SecretPlaceholders } from './secret-placeholders.js';
import { TcpAccess } from './tcp-access.js';
import { relayWebSocket, waitForClosingSockets, type Upgrade } from './web-sockets.js';

const TLS_HANDSHAKE = 0x16;
/** Each may hold a whole message in the worker's memory. */
const MAX_WEB_SOCKETS = 16;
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
const DECODED = /^((x-)?gzip|deflate|br)(\s*,\s*((x-)?gzip|deflate))*$/i;

const NOT_WEB = 'Only HTTP, HTTPS and WebSockets pass through the proxy.';

function readHeaders({ headers }: IncomingMessage): Headers {
  const given = Object.entries(headers).filter(([name]) => !DROPPED_FROM_REQUESTS.has(name));
  return new Headers(given.map(([name, value]): [string, string] => [name, String(value)]));
}

const isWebSocket = ({ headers }: IncomingMessage): boolean => headers.upgrade?.toLowerCase() === 'websocket';

@Injectable()
export class NetworkAccessFactory {
  constructor(
    readonly config: Config,
    readonly gate: Gate,
    readonly authority: CertificateAuthority,
  ) {}

  /** For one use of a sandbox. */
  open(rights: EgressRights): NetworkAccess {
    return new NetworkAccess(this, rights);
  }
}

/**
 * The HTTP proxy behind a sandbox's loopback port. It ends TLS itself and makes each request anew
 * through the gate, so only HTTP and WebSockets get out, and only to the host that was checked.
 */
export class NetworkAccess {
  readonly secrets = new SecretPlaceholders();
  readonly blocked = new BlockedRequests();
  readonly tcp: TcpAccess;
  private readonly tunnels = new WeakMap<Duplex, string>();
  private readonly answered = new WeakSet<Duplex>();
  private server?: Server;
  private heldBytes = 0;
  private webSockets = 0;
  private hasMetDownHost = false;

  constructor(
    private readonly services: NetworkAccessFactory,
    private readonly rights: EgressRights,
  ) {
    this.tcp = new TcpAccess(services.gate, rights, this.blocked);
  }

  /** Whether a host could not be reached or said that it is down, so that trying later may help. */
  get hasMetOutage(): boolean {
    return this.hasMetDownHost || this.blocked.hasMetOutage;
  }

  accept(connection: Duplex): void {
    this.server ??= createServer(
      { shouldUpgradeCallback: isWebSocket },
      (request, response) => void this.answer(request, response),
    )
      .on('connect', ({ url = '' }, socket, head) => {
        socket.write('HTTP/1.1 200 Connection Established\r\n\r\n');
        this.tunnel(url, socket, head).catch(() => socket.destroy());
      })
      .on(
        'upgrade',
        (request, client, head) =>
          void this.upgrade({ tenantId: this.rights.tenantId, request, client, head }),
      );
    this.server.emit('connection', connection);
  }

  /** For a connection that a program made straight to a web port. */
  acceptTunnel(connection: Duplex, destination: Destination): void {
    this.tunnel(formatAddress(destination), connection, Buffer.alloc(0)).catch(() => connection.destroy());
  }

  /** Some clients tunnel plain HTTP too, so the first byte decides between TLS and HTTP. */
  private async tunnel(authority: string, socket: Duplex, head: Buffer): Promise<void> {
    if (this.tunnels.has(socket)) throw new Error('A tunnel within a tunnel.');
    const { host } = toDestination(new URL(`https://${authority}`));
    const [first] =
      head.length > 0
        ? [head]
        : ((await once(socket, 'readable').then(() => [socket.read() as unknown])) as [Buffer]);
    socket.unshift(first);
    const isTls = first[0] === TLS_HANDSHAKE;
    const inner = isTls
      ? new TLSSocket(socket, {
          isServer: true,
          secureContext: await this.services.authority.contextFor(this.rights.tenantId, host),
        })
      : socket;
    this.tunnels.set(inner, `${isTls ? 'https' : 'http'}://${authority}`);
    this.accept(inner);
  }

  private async answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    // A sandbox's connections are capped, so a pipelined request is not made. Node stops reading once such replies pile up.
    if (this.answered.has(request.socket)) return void response.writeHead(503).end();
    this.answered.add(request.socket);
    // A kept connection would be cut when the call ends, and fail the first request of the next.
    response.setHeader('connection', 'close');
    const url = this.findUrl(request);
    try {
      if (!url) throw new Problem('egress_refused', NOT_WEB);
      await this.forward(url, request, response);
    } catch (error) {
      if (response.headersSent || response.destroyed) return void response.destroy();
      const problem = await this.recordBlocked(url, error);
      response.writeHead(problem.status, {
        'content-type': 'text/plain; charset=utf-8',
        'skillyard-error': problem.code,
      });
      response.end(`${problem.message}\n`);
    }
  }

  private async upgrade(upgrade: Upgrade): Promise<void> {
    const { request, client } = upgrade;
    this.webSockets += 1;
    client.on('error', () => undefined).once('close', () => (this.webSockets -= 1));
    const url = this.findUrl(request);
    try {
      if (!url) throw new Problem('egress_refused', NOT_WEB);
      if (this.webSockets > MAX_WEB_SOCKETS)
        throw new Problem('too_large', `A call may have ${MAX_WEB_SOCKETS} WebSockets open at once.`);
      await waitForClosingSockets(upgrade);
      if (client.destroyed) return;
      const handshake = this.secrets.swapIn({ url, headers: readHeaders(request), body: Buffer.alloc(0) });
      const scrubber = await this.secrets.swapOut(url);
      const socket = await this.services.gate.connect(toDestination(url), this.rights);
      await relayWebSocket(upgrade, handshake, socket, scrubber);
    } catch (error) {
      const { status, code, message } = await this.recordBlocked(url, error);
      const headers = `connection: close\r\nskillyard-error: ${code}\r\ncontent-length: ${Buffer.byteLength(message)}`;
      client.end(`HTTP/1.1 ${status} ${STATUS_CODES[status] ?? ''}\r\n${headers}\r\n\r\n${message}`);
    }
  }

  /** Undefined unless it is a web address. */
  private findUrl({ socket, url: target = '' }: IncomingMessage): URL | undefined {
    const origin = this.tunnels.get(socket);
    const url = parseUrl(origin && target.startsWith('/') ? origin + target : target.replace(/^ws/, 'http'));
    return url && /^https?:$/.test(url.protocol) ? url : undefined;
  }

  /** An error may quote the request as it was sent, with secrets in it. */
  private async recordBlocked(url: URL | undefined, error: unknown): Promise<Problem> {
    const problem =
      error instanceof Problem ? error : new Problem('bad_request', 'The gate could not send this request.');
    if (!url) return problem;
    problem.message = await this.secrets.swapOut(url).then(
      (scrubber) => scrubber?.text(problem.message) ?? problem.message,
      () => problem.code,
    );
    this.blocked.add(toDestination(url), problem);
    return problem;
  }

  private async forward(url: URL, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const left = new AbortController();
    response.on('close', () => left.abort());
    const {
      url: target,
      headers,
      body,
    } = await this.secrets.swapInPaced({
      url,
      headers: readHeaders(request),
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

    this.hasMetDownHost ||= reply.status >= 500 || reply.status === 429;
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
