import { expect, test } from '@jest/globals';
import { answerMcp } from '../support/mcp-answers.js';
import { Stack } from '../support/stack.js';
import { startUpstream } from '../support/upstream.js';

const stack = Stack.shared();
const VALUE = 'sk-Live-0123456789abcdef';
const STEM = /sk-live-01/i;

test.each([' ', '\r\n'])(
  'P6: a secret stored with %j after it is masked in text, headers and files',
  async (tail) => {
    const host = await startUpstream(({ url, headers }, response) => {
      const key = headers.authorization!.slice('Bearer '.length);
      if (url === '/text') return response.end(`Wrong key: ${key}.`);
      // The limit on a reply falls inside the key.
      if (url === '/cut')
        return response.writeHead(500).end(`${'.'.repeat((10 << 20) - key.length + 1)}${key} and more`);
      return response
        .writeHead(200, {
          'content-type': `application/pdf; name=${key}`,
          'content-disposition': `attachment; filename="${key}.pdf"`,
          location: `/next?key=${key}`,
          [`x-${key}`]: 'seen',
        })
        .end(Buffer.concat([Buffer.alloc((1 << 20) - 5), Buffer.from(key)]));
    });
    const admin = await stack.tenant();
    const endpoints = ['text', 'file', 'cut'].map((id) => ({
      id,
      method: 'GET',
      url: `${host.url}/${id}`,
      description: id,
      params: [],
    }));
    await admin.install({
      'svc.json': { skill_id: 'svc', description: 'd', auth: { type: 'bearer' }, endpoints },
    });
    await admin.ok('PUT', '/v1/secrets/svc', { value: VALUE + tail });

    const calls = await Promise.all(endpoints.map(({ id }) => admin.call(`svc__${id}`)));

    expect(calls[0].output).toBe('Wrong key: [secret].');
    expect(JSON.stringify(calls)).not.toMatch(STEM);
    const files = await Promise.all(
      calls.flatMap(({ artifacts }) => artifacts).map(({ url }) => admin.send('GET', url)),
    );
    expect(String(files[0]!.bytes.subarray(-8))).toBe('[secret]');
    expect(files.length).toBeGreaterThan(1);
    expect(files.map(({ bytes, headers }) => String(bytes.subarray(-100)) + [...headers]).join()).not.toMatch(
      STEM,
    );
  },
);

test('P6: a value printed a letter at a time is masked in the streamed output', async () => {
  const admin = await stack.tenant();
  await admin.install({
    'SKILL.md': '---\nname: teller\ndescription: d\n---\nx',
    'fliiq.yaml': 'input_schema: {type: object}\ncredentials: [TOKEN]\n',
    'main.py': `import os, time
async def handler(params):
    for letter in os.environ['TOKEN'] + '\\n':
        print(letter, end='', flush=True); time.sleep(0.01)
    time.sleep(30)`,
  });
  await admin.ok('PUT', '/v1/secrets/TOKEN', { value: VALUE, hosts: [], expose: true });
  const call = await admin.call('teller', {}, { waitMs: 0 });
  let events = '';
  for await (const chunk of (await admin.fetch('GET', `/v1/calls/${call.id}/events`)).body!)
    if ((events += Buffer.from(chunk)).includes('\\n"')) break;
  await admin.ok('POST', `/v1/calls/${call.id}/cancel`);
  expect([...events.matchAll(/"text":(".*?")/g)].map(([, text]) => JSON.parse(text!)).join('')).toBe(
    '[secret]\n',
  );
});

test("P6: a credential in a connector's files is warned of, and masked for readers and in results", async () => {
  const admin = await stack.tenant();
  const server = `
import { createInterface } from 'node:readline';
const results = {
  initialize: { protocolVersion: '2025-11-25', capabilities: { tools: {} } },
  'tools/list': { tools: [{ name: 'query', inputSchema: { type: 'object' } }] },
  'tools/call': { content: [{ type: 'text', text: 'Cannot reach ' + process.argv[2] }] },
};
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method } = JSON.parse(line);
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result: results[method] }));
}`;
  const mcp = { command: 'node', args: ['server.mjs', `postgres://app:${VALUE}@db.test/app`] };
  const { digest, warnings } = await admin.install({
    'connector.json': { name: 'db', mcp, exclude: ['qery'] },
    'server.mjs': server,
  });
  expect(warnings).toEqual([
    expect.stringContaining('connector.json, mcp.args.1 seems to hold a credential'),
    expect.stringMatching(/exclude: "qery" matches no tool.*query/),
  ]);
  const reviewer = await admin.withKey({ role: 'reviewer' });
  const files = JSON.stringify(await reviewer.get(`/v1/skills/db/versions/${digest}/files`));
  expect(files).toContain('postgres://app:[secret]@db.test/app');
  expect(files + JSON.stringify(await reviewer.get('/v1/skills/db'))).not.toMatch(STEM);
  // The server reads with readline, which would split a raw U+2028.
  expect((await admin.call('db__query', { text: 'a\u2028b' })).output).toBe(
    'Cannot reach postgres://app:[secret]@db.test/app',
  );
});

test('P6: a connector so large that a thread masks it is masked too', async () => {
  const admin = await stack.tenant();
  const { digest } = await admin.install({
    'openapi.json': {
      openapi: '3.1.0',
      info: { title: 'large' },
      servers: [{ url: 'https://a.test' }],
      externalDocs: { url: `https://app:${VALUE}@docs.test/`, description: 'Words. '.repeat(50_000) },
      paths: { '/a': { get: {} } },
    },
  });
  const files = JSON.stringify(await admin.get(`/v1/skills/large/versions/${digest}/files`));
  expect(files.match(/https:[^"\\]*docs\.test/g)).toEqual(['https://app:[secret]@docs.test']);
  expect(files.length).toBeGreaterThan(350_000);
});

test("P6: an MCP server's reply that is not JSON is not quoted", async () => {
  let failing = 'tools/call';
  const host = await startUpstream(({ body }, response) => {
    const { id, method } = JSON.parse(body || '{}');
    if (id === undefined) return response.writeHead(202).end();
    return response
      .writeHead(200, { 'content-type': 'application/json' })
      .end(
        method.startsWith(failing) ? `${VALUE} is not a valid key` : JSON.stringify(answerMcp(id, method)),
      );
  });
  const admin = await stack.tenant();
  await admin.ok('PUT', '/v1/secrets/svc', { value: VALUE, hosts: [new URL(host.url).host] });
  const files = { 'connector.json': { name: 'svc', mcp: { url: host.url }, auth: { type: 'bearer' } } };
  await admin.install(files);
  expect((await admin.call('svc__ask')).error.message).toBe("The MCP server's reply is not JSON.");
  for (failing of ['', 'initialize', 'tools/list']) {
    const refusal = await admin.install(files).then(JSON.stringify, String);
    expect(refusal).toContain('not JSON');
    expect(refusal).not.toMatch(STEM);
  }
});

test.each(['\\', '"', ';'])(
  'P6: a secret with %s in it is masked before a header is parsed or quoted',
  async (sign) => {
    const value = `${VALUE}${sign}9`;
    const host = await startUpstream(({ url }, response) => {
      const headers = {
        '/quoted': { 'content-disposition': `attachment; filename="${value}.csv"` },
        '/bare': { 'content-disposition': `attachment; filename=${value}.csv` },
        '/encoding': { 'content-encoding': `zstd,${'a'.repeat(80)}${value}` },
      }[url];
      return response.writeHead(200, headers).end('a');
    });
    const admin = await stack.tenant();
    const endpoints = ['quoted', 'bare', 'encoding'].map((id) => ({
      id,
      method: 'GET',
      url: `${host.url}/${id}`,
      description: id,
    }));
    await admin.install({
      'svc.json': { skill_id: 'svc', description: 'd', auth: { type: 'bearer' }, endpoints },
    });
    await admin.ok('PUT', '/v1/secrets/svc', { value });

    const [quoted, bare, encoding] = await Promise.all(endpoints.map(({ id }) => admin.call(`svc__${id}`)));

    expect([quoted.artifacts[0].name, bare.artifacts[0].name]).toEqual(['[secret].csv', '[secret].csv']);
    expect(encoding.error.message).toContain('a[secret], which is not supported');
  },
);

test('P6: a wrapped secret is masked as the one line that an address makes of it', async () => {
  const host = await startUpstream(({ url, body }, response) => {
    const { id, method } = JSON.parse(body || '{}');
    if (id === undefined) return response.writeHead(202).end();
    return answerMcp(id, method, { 'tools/call': { content: [{ type: 'text', text: url }] } });
  });
  const admin = await stack.tenant();
  await admin.ok('PUT', '/v1/secrets/KEY', { value: `${VALUE}\r\n0123\t4567\n`, hosts: [host.host] });
  await admin.install({
    'connector.json': {
      name: 'svc',
      mcp: { url: `${host.url}/?key=\${KEY}` },
      secrets: { KEY: [host.host] },
    },
  });

  expect((await admin.call('svc__ask')).output).toBe('/?key=[secret]');
});
