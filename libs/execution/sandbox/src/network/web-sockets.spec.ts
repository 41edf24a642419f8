import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect, createServer as createTcpServer, type AddressInfo, type Socket } from 'node:net';
import { expect, test } from '@jest/globals';
import { WebSocket, WebSocketServer } from 'ws';
import { NetworkAccess } from './network-access.js';

test("P5: a tenant's next WebSocket waits while 16 of its closed ones still have a connection", async () => {
  const peers: WebSocket[] = [];
  const server = createServer();
  // A paused server does not answer a close.
  new WebSocketServer({ server }).on('connection', (peer) => (peer.pause(), peers.push(peer)));
  const dialled: string[] = [];
  const gate = {
    connect: async (_: unknown, { tenantId }: any) => {
      dialled.push(tenantId);
      const socket = connect((server.address() as AddressInfo).port, '127.0.0.1');
      return once(socket, 'connect').then(() => socket);
    },
  };
  const proxy = createTcpServer();
  await Promise.all([server, proxy].map((each) => once(each.listen(0, '127.0.0.1'), 'listening')));
  /** Each is a call of its own. */
  const openAndClose = async (tenantId: string) => {
    const program = new WebSocket(`ws://127.0.0.1:${(proxy.address() as AddressInfo).port}`);
    const [connection] = (await once(proxy, 'connection')) as [Socket];
    new NetworkAccess({ gate } as any, { tenantId } as any).acceptTunnel(connection, {
      host: 'a.example',
      port: 80,
    });
    const done = once(program, 'open').then(() => (program.close(), once(connection, 'close')));
    return { done };
  };

  for (let count = 0; count < 16; count++) await (await openAndClose('t')).done;
  const waiting = await openAndClose('t');
  await (
    await openAndClose('other')
  ).done;
  expect(dialled.slice(16)).toEqual(['other']);

  peers[0]!.terminate();
  await waiting.done;
  expect(dialled.slice(16)).toEqual(['other', 't']);
  for (const peer of peers) peer.terminate();
  for (const each of [server, proxy]) each.close();
});
