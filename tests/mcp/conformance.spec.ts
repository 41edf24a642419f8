import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { Stack } from '../support/stack.js';
import { addConnector, PIXEL, progress, said, startMcpServer, type Served } from './support.js';

const image = { type: 'image', mimeType: 'image/png', data: PIXEL };
const resource = {
  type: 'resource',
  resource: { uri: 'test://note', mimeType: 'text/plain', text: 'A note.' },
};

/** The suite calls these by name. Each is a connector, so every call takes the whole path. */
const TOOLS: Served[] = [
  { name: 'test_simple_text' },
  { name: 'test_image_content', run: () => ({ content: [image] }) },
  {
    name: 'test_audio_content',
    run: () => ({ content: [{ type: 'audio', mimeType: 'audio/wav', data: 'UklGRg==' }] }),
  },
  { name: 'test_embedded_resource', run: () => ({ content: [resource] }) },
  {
    name: 'test_multiple_content_types',
    run: () => ({ content: [...said('Three kinds.').content, image, resource] }),
  },
  { name: 'test_error_handling', run: () => ({ ...said('It failed.'), isError: true }) },
  { name: 'test_logging_tool' },
  {
    name: 'test_tool_with_progress',
    async run(_, context) {
      for (const step of [0, 50, 100]) await progress(context, step).then(() => sleep(300));
      return said('Done.');
    },
  },
];

test('the official conformance suite passes, but for the features we do not offer', async () => {
  const admin = await Stack.shared().tenant();
  const upstream = await startMcpServer(TOOLS);
  for (const { name } of TOOLS) await addConnector(admin, name, upstream, { include: [name] });
  const { key } = await admin.withKey({});

  // The suite sends no key.
  const proxy = createServer((incoming, outgoing) => {
    const headers = { ...incoming.headers, authorization: `Bearer ${key}` };
    const forwarded = request(admin.url + incoming.url, { method: incoming.method, headers }, (reply) =>
      reply.pipe(outgoing.writeHead(reply.statusCode!, reply.headers)),
    );
    incoming.pipe(forwarded).on('error', () => outgoing.destroy());
    outgoing.on('close', () => forwarded.destroy());
  });
  await once(proxy.listen(0, '127.0.0.1').unref(), 'listening');
  const url = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}/mcp`;
  const flags = [
    '--url',
    url,
    '--requirements',
    '2026-07-28',
    '--expected-failures',
    'tests/mcp/expected-failures.yml',
  ];
  const failure = await new Promise((done) => {
    execFile('conformance', ['server', ...flags], { maxBuffer: 1 << 26 }, (error, stdout, stderr) =>
      done(error && stdout + stderr),
    );
  });
  upstream.close();
  expect(failure).toBeNull();
}, 180_000);
