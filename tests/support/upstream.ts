import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';

export interface Seen {
  method: string;
  url: string;
  headers: IncomingHttpHeaders;
  body: string;
  bytes: Buffer;
}

export type Upstream = Awaited<ReturnType<typeof startUpstream>>;

/** A loopback server that records requests. What `answer` returns is sent as JSON; undefined leaves the reply to it. */
export async function startUpstream(
  answer: (request: Seen, response: ServerResponse) => unknown = () => ({ ok: true }),
  address = '127.0.0.1',
) {
  const requests: Seen[] = [];
  const server = createServer(async (request, response) => {
    const bytes = await buffer(request).catch(() => Buffer.alloc(0));
    const seen = {
      method: request.method!,
      url: request.url!,
      headers: request.headers,
      body: new TextDecoder().decode(bytes),
      bytes,
    };
    requests.push(seen);
    const body = await answer(seen, response);
    if (body !== undefined && body !== response)
      response.setHeader('content-type', 'application/json').end(JSON.stringify(body));
  });
  server.on('connection', (socket) => socket.unref());
  await once(server.listen(0, address).unref(), 'listening');
  const host = `${address}:${(server.address() as AddressInfo).port}`;
  return {
    host,
    url: `http://${host}`,
    requests,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
