import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { isIP, type Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { connect as startTls } from 'node:tls';
import type { WebSocket } from 'ws';
import { errorMessage, MIB, Problem } from '#shared/contracts';
import { toDestination } from '#platform/egress';
import { TenantLimiter, TenantPermit } from '#platform/process';
import { Scrubber } from '#security/vault';
import type { WebRequest } from './secret-placeholders.js';

const HANDSHAKE_MS = 30_000;
/** How long the server has to take the messages of a program that has left. */
const DRAIN_MS = 30_000;
/** One chunk may hold thousands of messages, so each gets a turn of the event loop of its own. */
const OPTIONS = { maxPayload: 8 * MIB, perMessageDeflate: false, allowSynchronousEvents: false };
const [NO_CLOSE_CODE, NO_CLOSE_FRAME] = [1005, 1006];

/** Connections whose program has left. Each may still hold a message, also after its call has ended. */
const closing = new TenantLimiter({ what: 'WebSockets', perTenant: 16, maxWaiting: 10_000 });

/** The sandbox's request to upgrade. */
export interface Upgrade {
  tenantId: string;
  request: IncomingMessage;
  client: Duplex;
  head: Buffer;
}

const splitList = (header?: string | null): string[] => header?.split(',').map((item) => item.trim()) ?? [];

function send(to: WebSocket, message: Buffer, binary: boolean): Promise<void> {
  return new Promise((resolve, reject) =>
    to.send(message, { binary }, (error) => (error ? reject(error) : resolve())),
  );
}

/** Each message is passed whole, so that the scrubber sees a value that frames would have split. */
function passMessages(from: WebSocket, to: WebSocket, scrubber = new Scrubber()): void {
  let passed: Promise<unknown> = Promise.resolve();
  const passNext = (bytes: Buffer, pass: (clean: Buffer) => unknown): void => {
    from.pause();
    const last: Promise<unknown> = passed
      .then(async () => pass(await scrubber.bytes(bytes)))
      .catch(() => to.terminate())
      .then(() => passed === last && from.resume());
    passed = last;
  };
  from.on('message', (bytes: Buffer, binary) => passNext(bytes, (clean) => send(to, clean, binary)));
  from.on('error', () => to.terminate());
  from.on('close', (code, reason) =>
    passNext(reason, (clean) =>
      code === NO_CLOSE_FRAME ? to.terminate() : to.close(code === NO_CLOSE_CODE ? undefined : code, clean),
    ),
  );
}

/** Waits while the tenant has its fill of closing connections, or until the program leaves. */
export async function waitForClosingSockets({ tenantId, client }: Upgrade): Promise<void> {
  const left = new AbortController();
  client.once('close', () => left.abort());
  const permit = new TenantPermit(closing, tenantId, left.signal);
  await permit.acquire().catch((error: unknown) => {
    if (!left.signal.aborted) throw error;
  });
  permit.release();
}

function drain(tenantId: string, socket: Socket): void {
  if (socket.destroyed) return;
  const timer = setTimeout(() => socket.destroy(), DRAIN_MS).unref();
  const closed = new Promise((resolve) => socket.once('close', resolve)).then(() => clearTimeout(timer));
  closing.run(tenantId, () => closed).catch(() => socket.destroy());
}

/** Makes the handshake anew on a socket from the gate, and then passes messages both ways. */
export async function relayWebSocket(
  { tenantId, request, client, head }: Upgrade,
  { url, headers }: WebRequest,
  socket: Socket,
  scrubber?: Scrubber,
): Promise<void> {
  // Once messages pass, either side's end follows the messages that still wait.
  let isPassing = false;
  client.once('close', () => {
    if (isPassing) drain(tenantId, socket);
    else socket.destroy();
  });
  if (client.destroyed) socket.destroy();
  socket.on('error', () => {
    if (!isPassing) client.destroy();
  });
  const { WebSocket, WebSocketServer } = await import('ws');
  const { host } = toDestination(url);
  const protocols = splitList(headers.get('sec-websocket-protocol'));
  const server = new WebSocket(url, protocols, {
    ...OPTIONS,
    handshakeTimeout: HANDSHAKE_MS,
    headers: Object.fromEntries([...headers].filter(([name]) => !name.startsWith('sec-websocket-'))),
    createConnection: () =>
      url.protocol === 'https:'
        ? startTls({ socket, host, servername: isIP(host) ? undefined : host })
        : socket,
  });
  server.once('open', () => server.pause()).on('error', () => undefined);
  await once(server, 'open').catch((error: unknown) => {
    throw new Problem('upstream_failed', `The WebSocket to ${url.host} did not open: ${errorMessage(error)}`);
  });
  const offered = splitList(request.headers['sec-websocket-protocol']);
  const acceptor = new WebSocketServer({
    ...OPTIONS,
    noServer: true,
    // As the sandbox wrote it, since a protocol may carry a token.
    handleProtocols: () => offered[protocols.indexOf(server.protocol)] ?? false,
  });
  acceptor.handleUpgrade(request, client, head, (program) => {
    isPassing = true;
    passMessages(program, server);
    passMessages(server, program, scrubber);
    server.resume();
  });
}
