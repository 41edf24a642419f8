import { expect, test } from '@jest/globals';
import Fastify from 'fastify';
import { bundleToJson, decodeText } from '#shared/formats';
import { sendBundle, writeBundleReply } from './bundle-reply.js';

const files = new Map([
  ['a "b".md', Buffer.from(`\ufeff${'😀é\u0001'.repeat(200_000)}`)],
  ['binary', Buffer.alloc(500_000, 0xf0)],
  ['empty', Buffer.alloc(0)],
]);

test('P5: files are written in short pieces, to the same JSON', () => {
  const pieces = [...writeBundleReply({ files })];
  expect(Math.max(...pieces.map(({ length }) => length))).toBeLessThan(500_000);
  expect(pieces.join('') === JSON.stringify(bundleToJson(files))).toBe(true);
});

test("a draft's files are all text, after its other fields", () => {
  const texts = Object.fromEntries([...files].map(([path, content]) => [path, decodeText(content)]));
  const json = [...writeBundleReply({ fields: { id: 1 }, files, isText: true })].join('');
  expect(json === JSON.stringify({ id: 1, files: texts })).toBe(true);
  expect([...writeBundleReply({ files: new Map() })].join('')).toBe('{"files":{}}');
});

test("P8: a download of a skill's files does not outlive its key", async () => {
  let revoke;
  const openTransfer = (_, onCutOff) => {
    revoke = onCutOff;
    return { close: () => undefined };
  };
  const app = Fastify({ forceCloseConnections: true }).decorate('longLivedRequests', { openTransfer });
  app.get('/', async (request, reply) => {
    request.principal = { tenantId: 'a' };
    const file = await sendBundle('a', reply, async () => {
      revoke?.();
      return { files };
    });
    return file.getStream();
  });
  const url = await app.listen({ host: '127.0.0.1', port: 0 });
  const outcome = await fetch(url).then(
    ({ status }) => status,
    ({ message }) => message,
  );
  await app.close();
  expect(outcome).toBe('fetch failed');
});
