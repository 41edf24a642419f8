import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { Agent, fetch } from 'undici';
import { runChargedToTenant } from '#platform/process';
import { paceSmallChunks } from './chunk-pacing.js';
import { strictDecompression } from './replies.js';

const server = createServer((socket) =>
  socket.once('data', (request) => {
    const count = Number(/\d+/.exec(String(request)));
    socket.end(`HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n${'1\r\na\r\n'.repeat(count)}0\r\n\r\n`);
  }),
);
beforeAll(() => once(server.listen(0, '127.0.0.1'), 'listening'));
afterAll(() => void server.close());

async function countBytes(tenant: string, chunks: number) {
  const dispatcher = new Agent().compose(paceSmallChunks(tenant), ...strictDecompression);
  const response = await fetch(`http://127.0.0.1:${(server.address() as AddressInfo).port}/${chunks}`, {
    dispatcher,
  });
  return (await response.text()).length;
}

test.each([1, 256, 257, 200_000])('a reply of %i chunks of one byte is read whole', async (chunks) => {
  expect(await countBytes('t', chunks)).toBe(chunks);
});

test("P5: a reply of many small chunks waits for its tenant's turn", async () => {
  runChargedToTenant('busy', () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2), 100);
  const order: string[] = [];
  const read = (tenant: string, chunks: number) => countBytes(tenant, chunks).then(() => order.push(tenant));
  await Promise.all([read('busy', 300), read('quiet', 1000)]);
  expect(order).toEqual(['quiet', 'busy']);
});
