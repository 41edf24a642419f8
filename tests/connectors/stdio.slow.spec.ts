import { expect, test } from '@jest/globals';
import { modernClient } from '../mcp/support.js';
import { underEachDriver } from '../sandbox/drivers.js';
import { startUpstream } from '../support/upstream.js';

const SERVER = `
import { createInterface } from 'node:readline';
console.log('A banner that is not JSON');
let calls = 0;
const handlers = {
  initialize: () => process.env.ERA === '2025' && { protocolVersion: '2025-11-25', capabilities: { tools: {} } },
  'tools/list': () => ({ tools: ['send', 'crash'].map((name) => ({ name, inputSchema: { type: 'object' } })) }),
  async 'tools/call'({ name, arguments: { url }, _meta }) {
    if (name === 'crash') process.exit(3);
    console.log(JSON.stringify({ jsonrpc: '2.0', method: 'notifications/message', params: { level: 'info', data: 'Sending' } }));
    const { execFileSync } = await import('node:child_process');
    execFileSync('curl', ['-sS', '-H', 'x-key: ' + process.env.NOTES_KEY, url]);
    return { content: [], structuredContent: { calls: ++calls, held: [...process.env.NOTES_KEY].join(' '), isModern: 'io.modelcontextprotocol/protocolVersion' in _meta } };
  },
};
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  const result = await handlers[method]?.(params);
  console.log(JSON.stringify({ jsonrpc: '2.0', id, ...(result ? { result } : { error: { code: -32601, message: 'No' } }) }));
}`;

underEachDriver((stack) => {
  test.each(['2025', '2026'])(
    'a %s stdio server runs in a sandbox, holding only a placeholder',
    async (ERA) => {
      const [admin, api] = await Promise.all([stack().tenant(), startUpstream()]);
      const mcp = { command: 'node', args: ['server.mjs'], env: { ERA }, secrets: { NOTES_KEY: [api.host] } };
      const { tools } = await admin.install({
        'connector.json': { name: 'notes', mcp },
        'server.mjs': SERVER,
      });
      expect(tools).toMatchObject([{ name: 'notes__crash' }, { name: 'notes__send', tier: 'CONTROLLED' }]);
      const send = (user?: string) => admin.call('notes__send', { url: api.url }, { user });
      expect((await send()).error.code).toBe('secret_missing');
      await admin.ok('PUT', '/v1/secrets/NOTES_KEY', { value: 'open-sesame' });

      const { data } = await send();
      expect(api.requests[0]!.headers['x-key']).toBe('open-sesame');
      expect(data).toEqual({
        calls: 1,
        held: expect.not.stringContaining('s e s a m e'),
        isModern: ERA === '2026',
      });
      expect([(await send()).data.calls, (await send('ana')).data.calls]).toEqual([2, 1]);
      expect((await admin.call('notes__crash')).status).toBe('failed');
      expect(await send()).toMatchObject({ data: { calls: 1 }, restarted: true });

      const [client, heard] = [await modernClient(admin), [] as unknown[]];
      client.setNotificationHandler('notifications/message', ({ params }) => void heard.push(params));
      const _meta = { 'io.modelcontextprotocol/logLevel': 'info' };
      await client.callTool({ name: 'notes__send', arguments: { url: api.url }, _meta });
      expect(heard).toEqual([{ level: 'info', data: 'Sending' }]);
      api.close();
    },
  );

  test('P8: an env entry made from the secret of its name is kept, and one that is replaced is warned of', async () => {
    const [admin, api] = await Promise.all([stack().tenant(), startUpstream()]);
    const install = (name: string, env: object) =>
      admin.install({
        'connector.json': {
          name,
          secrets: { NOTES_KEY: [api.host] },
          mcp: { command: 'node', args: ['server.mjs'], env },
        },
        'server.mjs': SERVER,
      });
    expect((await install('made', { NOTES_KEY: 'Bearer ${NOTES_KEY}' })).warnings).toEqual([]);
    expect((await install('fixed', { NOTES_KEY: 'todo', PYTHONPATH: 'src' })).warnings).toEqual([
      expect.stringContaining('NOTES_KEY is replaced by the secret'),
      expect.stringContaining('PYTHONPATH has no effect'),
      expect.stringContaining('seems to hold a credential'),
    ]);
    await admin.ok('PUT', '/v1/secrets/NOTES_KEY', { value: 'open-sesame' });

    for (const tool of ['made__send', 'fixed__send']) await admin.call(tool, { url: api.url });
    expect(api.requests.map(({ headers }) => headers['x-key'])).toEqual([
      'Bearer open-sesame',
      'open-sesame',
    ]);
    api.close();
  });

  test('a command that does not start is refused with its cause', async () => {
    const admin = await stack().tenant();
    await expect(
      admin.install({ 'connector.json': { name: 'gone', mcp: { command: 'no-such-server' } } }),
    ).rejects.toThrow(/422.*no-such-server: not found/);
  });
});
