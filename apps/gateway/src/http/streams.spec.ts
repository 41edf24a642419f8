import 'reflect-metadata';
import { connect } from 'node:net';
import { Readable } from 'node:stream';
import { expect, test } from '@jest/globals';
import Fastify from 'fastify';
import { MIB } from '#shared/contracts';
import { sendEvents, sendFile, sendLongList, sendWholeList, whileConnected } from './streams.js';
import { capUnreadReplies } from './unread-replies.js';

test('P5: stalled exports do not hold up a whole list', async () => {
  const [stalled, released] = [Promise.withResolvers<undefined>(), Promise.withResolvers<undefined>()];
  let open = 0;
  async function* stall() {
    if (++open === 8) stalled.resolve(undefined);
    await released.promise;
    yield 'end';
  }
  const app = Fastify()
    .get('/export', (_, reply) => sendFile(reply, { name: 'a', contentType: 'text/csv', bytes: stall() }))
    .get('/list', (_, reply) => sendWholeList(reply, Readable.from([[1], [], [2, 3]])));
  const exports = Promise.all(Array.from({ length: 8 }, () => app.inject('/export')));
  await stalled.promise;
  expect((await app.inject('/list')).json()).toEqual({ items: [1, 2, 3], nextCursor: null });
  released.resolve(undefined);
  await exports;
  await app.close();
});

test('P5: a connection is closed for the unread replies that are pipelined on it', async () => {
  const [app, body, sent] = [Fastify(), Buffer.alloc(10 * MIB), Promise.withResolvers()];
  let [check, count] = [undefined, 0];
  capUnreadReplies(app, { every: (_ms, _name, job) => (check = job) });
  app.get('/never', () => undefined);
  app.get('/large', ({ socket }, reply) => {
    void reply.send(body);
    if (++count === 30) sent.resolve(socket);
  });
  await app.listen({ host: '127.0.0.1', port: 0 });
  const client = connect(app.addresses()[0].port, '127.0.0.1').on('error', () => undefined);
  const paths = ['/never', ...Array(30).fill('/large')];
  client.write(paths.map((path) => `GET ${path} HTTP/1.1\r\nhost: a\r\n\r\n`).join(''));
  const socket = await sent.promise;
  await check();
  const { destroyed } = socket;
  socket.destroy();
  await app.close();
  expect(destroyed).toBe(true);
});

test('P5: a long list is sent in pieces, to the same JSON', async () => {
  const fields = { changes: Array(200).fill('x'.repeat(10_000)), checked: 200 };
  const app = Fastify().get('/', (_, reply) => sendLongList(reply, 'changes', async () => fields));
  const pieces = await (await app.inject({ url: '/', payloadAsStream: true })).stream().toArray();
  expect(JSON.parse(Buffer.concat(pieces).toString())).toEqual(fields);
  expect(Math.max(...pieces.map(({ length }) => length))).toBeLessThan(MIB);
});

test.each(['GET', 'HEAD'])('the source of an event stream ends when a %s is over', async (method) => {
  const ended = Promise.withResolvers();
  async function* events(signal) {
    try {
      while (!signal.aborted) yield { event: 'tick', data: 'x'.repeat(MIB) };
    } finally {
      ended.resolve(true);
    }
  }
  const app = Fastify({ forceCloseConnections: true }).get('/', async (_, reply) => {
    await sendEvents(reply, events(whileConnected(reply, new AbortController().signal)));
  });
  const response = await fetch(await app.listen({ host: '127.0.0.1', port: 0 }), { method });
  expect(response.headers.get('content-type')).toBe('text/event-stream');
  await response.body?.cancel();
  expect(await ended.promise).toBe(true);
  await app.close();
});
