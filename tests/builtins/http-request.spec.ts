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
