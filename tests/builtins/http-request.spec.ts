import { expect, test } from '@jest/globals';
import { Stack } from '../support/stack.js';
import { startUpstream } from '../support/upstream.js';

const stack = Stack.shared();

test('P8: a request with another Host is served, and its output says that the header was not sent', async () => {
  const [admin, server] = [await stack.tenant(), await startUpstream(() => ({ ok: true }))];
  const send = (Host: string) => admin.call('http_request', { url: server.url, headers: { Host } });
  expect(await send('b.test')).toMatchObject({
    status: 'succeeded',
    output: expect.stringMatching(/^HTTP 200\n\[The given Host header was not sent/),
    data: { body: { ok: true } },
  });
  expect(server.requests[0]!.headers.host).toBe(server.host);
  expect((await send(server.host)).output).not.toContain('Host');
});

test('a given Content-Length is replaced by the length of the body', async () => {
  const [admin, server] = [await stack.tenant(), await startUpstream()];
  // Counted in characters, as a model would.
  const args = { url: server.url, method: 'POST', body: 'café', headers: { 'Content-Length': '4' } };
  expect((await admin.call('http_request', args, { timeoutMs: 5000 })).status).toBe('succeeded');
  expect(server.requests).toMatchObject([{ body: 'café', headers: { 'content-length': '5' } }]);
  expect((await admin.call('http_request', args, { dryRun: true })).output).not.toContain('content-length');
});
