import 'reflect-metadata';
import { Readable } from 'node:stream';
import { expect, test } from '@jest/globals';
import Fastify from 'fastify';
import { sendFile, sendWholeList } from './streams.js';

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
