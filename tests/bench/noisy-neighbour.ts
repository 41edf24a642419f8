import assert from 'node:assert';
import { fork } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync, zipSync } from 'fflate';
import { stringify } from 'yaml';
import type { Api } from '../support/api.js';
import type { Stack } from '../support/stack.js';
import { startUpstream } from '../support/upstream.js';
import { heading, report } from './load.js';

const MB = 1_000_000;
const STREAM = { accept: 'text/event-stream' };

const atOnce = <Result>(count: number, work: (index: number) => Promise<Result>) =>
  Promise.all(Array.from({ length: count }, (_, index) => work(index)));
/** 250 a second, since the load generator shares the cores. */
const ramped = <Result>(count: number, work: (index: number) => Promise<Result>) =>
  atOnce(count, (index) => sleep(index * 4).then(() => work(index)));
const call = (api: Api, tool: string, args: object) =>
  api.send('POST', '/v1/calls', { tool, args, waitMs: 60_000 });
const policy = (api: Api, ...rules: object[]) => api.ok('PUT', '/v1/policy', { rules });
const skillText = (frontmatter = '') => `---\nname: bulky\ndescription: Bulky.\n${frontmatter}---\nText.`;

function document(schema: object, extra: object = {}) {
  const post = {
    operationId: 'add',
    requestBody: { content: { 'application/json': { schema } } },
    responses: {},
  };
  const about = { info: { title: 'api', version: '1' }, servers: [{ url: 'http://127.0.0.1:1' }] };
  return { openapi: '3.0.3', ...about, paths: { '/items': { post } }, ...extra };
}

async function fetchAll(api: Api, count: number, reply: string) {
  const packed = gzipSync(Buffer.from(reply));
  const headers = { 'content-type': 'application/json', 'content-encoding': 'gzip' };
  const upstream = await startUpstream((_, response) => response.writeHead(200, headers).end(packed));
  const replies = await atOnce(count, () => call(api, 'http_request', { url: upstream.url }));
  upstream.close();
  for (const { body } of replies) assert.equal(body.status, 'succeeded', body.output);
}

async function postToMcp(api: Api, count: number, body: object) {
  const headers = { accept: 'application/json, text/event-stream', 'mcp-session-id': 'noisy' };
  await atOnce(count, async () => {
    const reply = await api.fetch('POST', '/mcp', body, headers);
    assert(reply.ok, await reply.text());
  });
}

const CASES: Record<string, (api: Api) => Promise<unknown>> = {
  async '8 calls of 300 KB against a slow pattern'(api) {
    await policy(api, { tool: 'echo', when: "args.message.matches('[a-z ]{1,1000}[0-9]')", effect: 'deny' });
    await atOnce(8, () => call(api, 'echo', { message: 'many small words '.repeat(18_000) }));
  },
  async 'A turn of 24 long `shell` calls'(api) {
    await policy(api, { tool: 'shell', effect: 'deny' });
    const input = { command: 'cd x; '.repeat(6000) };
    const content = Array.from({ length: 24 }, (_, id) => ({
      type: 'tool_use',
      id: `t${id}`,
      name: 'shell',
      input,
    }));
    await api.ok('POST', '/v1/turns', { format: 'anthropic', message: { role: 'assistant', content } });
  },
  async '8 calls with 50,000 items outside an enum'(api) {
    const items = { enum: Array.from({ length: 400 }, (_, index) => `allowed value ${index}`) };
    await api.install({ 'openapi.json': document({ properties: { tags: { type: 'array', items } } }) });
    const replies = await atOnce(8, () => call(api, 'api__add', { tags: Array(50_000).fill('?') }));
    for (const { status } of replies) assert.equal(status, 422);
  },
  async '20 calls of 1 MB of empty objects, then their list'(api) {
    const upstream = await startUpstream();
    const args = { url: upstream.url, method: 'POST', body: { rows: Array(330_000).fill({}) } };
    await atOnce(20, () => call(api, 'http_request', args));
    await atOnce(2, () => api.fetch('GET', '/v1/calls').then((reply) => reply.arrayBuffer()));
    upstream.close();
  },
  async '10 MCP calls and 10 answers, each with 80,000 names'(api) {
    const wide = Object.fromEntries(Array.from({ length: 80_000 }, (_, index) => [`k${index}`, 1]));
    const params = { name: 'echo', arguments: wide };
    await postToMcp(api, 10, { jsonrpc: '2.0', id: 1, method: 'tools/call', params });
    await postToMcp(api, 10, { jsonrpc: '2.0', id: 1, result: wide });
  },
  async '300 MCP batches of 100 cancellations'(api) {
    const message = { jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 1 } };
    await postToMcp(api, 300, Array(100).fill(message));
  },
  async '30 calls with a secret of 60 KB'(api) {
    const upstream = await startUpstream();
    const endpoints = [{ id: 'get', url: upstream.url }];
    await api.install({
      'manifest.json': { skill_id: 'api', description: 'An API', auth: { type: 'bearer' }, endpoints },
    });
    await api.ok('PUT', '/v1/secrets/api', { value: 'a+b/"c<'.repeat(8500), hosts: [upstream.host] });
    await atOnce(30, () => call(api, 'api__get', {}));
    upstream.close();
  },
  '4 JSON replies of 10 MB with a 64-bit id': (api) =>
    fetchAll(api, 4, `{"id":9223372036854775807,"rows":[${'7,'.repeat(5 * MB)}7]}`),
  '20 JSON replies of 1 MB of empty objects': (api) => fetchAll(api, 20, `[${'{},'.repeat(330_000)}{}]`),
  async '4 large YAML documents and a 240 KB frontmatter'(api) {
    const rows = Array.from({ length: 20_000 }, (_, index) => [`row${index}`, { list: [1, 2, 3] }]);
    const yaml = stringify(document({}, { 'x-rows': Object.fromEntries(rows) }));
    const check = (files: object) => api.send('POST', '/v1/skills/check', { files });
    const frontmatter = `rows: [${'{},'.repeat(80_000)}]\n`;
    await Promise.all([
      atOnce(4, () => check({ 'openapi.yaml': yaml })),
      check({ 'SKILL.md': skillText(frontmatter) }),
    ]);
  },
  async 'Installing a skill with a 45 MB file, and reading it'(api) {
    const files = { 'SKILL.md': Buffer.from(skillText()), 'model.bin': randomBytes(45 * MB) };
    await api.ok('POST', '/v1/skills', zipSync(files, { level: 0 }));
    assert.equal((await call(api, 'bulky__read', {})).body.status, 'succeeded');
  },
  async '3,000 idle event streams'(api) {
    const streams = await ramped(3000, () => api.fetch('GET', '/v1/events', undefined, STREAM));
    await api.call('echo', { message: 'wake them all' });
    await sleep(3000);
    for (const { status } of streams) assert.equal(status, 200);
    await Promise.all(streams.map(({ body }) => body!.cancel()));
  },
  async '2,000 waits and streams of a call with 170 KB of output'(api) {
    await policy(api, { tool: 'shell', effect: 'allow' });
    const { id } = await api.call('shell', { command: 'sleep 10; seq 30000' }, { waitMs: 0 });
    const replies = await ramped(2000, (index) =>
      api
        .fetch('GET', `/v1/calls/${id}${index % 2 ? '/events' : '?waitMs=50000'}`)
        .then((reply) => reply.text()),
    );
    for (const text of replies) assert(text.includes('"status":"succeeded"'));
  },
};

/** What a quiet tenant's slowest call takes while another tenant does each costly thing. */
export async function noisy(stack: Stack) {
  heading('Beside', "Another tenant's", 'Slowest call, ms', 'Failed calls', 'Target');
  for (const [name, work] of Object.entries(CASES)) {
    const [quiet, loud] = [await stack.tenant(), await stack.tenant()];
    const probe = fork(new URL('quiet-tenant.js', import.meta.url), [stack.url, quiet.key]);
    await once(probe, 'message');
    await work(loud);
    await stack.operator.ok('DELETE', `/v1/tenants/${loud.tenantId}`);
    probe.send('stop');
    const [{ slowestMs, failures }] = await once(probe, 'message');
    report(name, slowestMs, failures, '500 or less');
  }
}
