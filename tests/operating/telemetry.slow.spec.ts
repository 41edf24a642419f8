import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { Redis } from 'ioredis';
import type { Api } from '../support/api.js';
import { describeIf } from '../support/needs.js';
import { Stack } from '../support/stack.js';
import { until } from '../support/until.js';
import { startUpstream, type Upstream } from '../support/upstream.js';

const SECRET = 'planted-s3cret/+value';
const TRACE_ID = '4bf92f3577b34da6a3ce929d0e0e4736';
const CALLER_SPAN = '00f067aa0ba902b7';

let stack: Stack;
let admin: Api;
let collector: Upstream;
let upstream: Upstream;
let redisTraffic = '';
let monitor: Redis;
const replies: unknown[] = [];

const spans = (): any[] =>
  collector.requests.flatMap(({ body }) =>
    JSON.parse(body).resourceSpans.flatMap(({ resource, scopeSpans }: any) => {
      const service = resource.attributes.find(({ key }: any) => key === 'service.name').value.stringValue;
      return scopeSpans.flatMap((scope: any) => scope.spans.map((span: any) => ({ ...span, service })));
    }),
  );

async function metrics() {
  const ports = [...stack.logs().matchAll(/"metricsPort":(\d+)/g)].map(([, port]) => port);
  return (
    await Promise.all(ports.map(async (port) => (await fetch(`http://127.0.0.1:${port}/metrics`)).text()))
  ).join('\n');
}

beforeAll(async () => {
  collector = await startUpstream(() => ({}));
  upstream = await startUpstream(({ url, headers }) => ({ url, headers }));
  stack = await Stack.start({
    OTEL_EXPORTER_OTLP_ENDPOINT: collector.url,
    OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json',
    OTEL_BSP_SCHEDULE_DELAY: '100',
    SKILLYARD_METRICS_PORT: '0',
    SKILLYARD_LOG_LEVEL: 'debug',
  });
  const redis = new Redis(stack.env.SKILLYARD_REDIS_URL!);
  monitor = await redis.monitor();
  redis.disconnect();
  monitor.on('monitor', (_, args) => (redisTraffic += args.join(' ')));

  // The secret goes out in a URL by a manifest and in a header by code, and the server echoes both.
  admin = await stack.tenant();
  const endpoints = [{ id: 'get', url: upstream.url, description: 'Gets' }];
  await admin.install({
    'manifest.json': {
      skill_id: 'TOKEN',
      description: 'A manifest',
      auth: { type: 'api_key', api_key_header: 'key' },
      endpoints,
    },
  });
  await admin.install({
    'SKILL.md': '---\nname: coded\ndescription: Code\n---',
    'fliiq.yaml': 'input_schema: {type: object}\ncredentials: [TOKEN]',
    'main.py': `import os, requests
async def handler(params):
    reply = requests.get("${upstream.url}", headers={"x-key": os.environ["TOKEN"]}).text
    print(reply, dict(os.environ))
    return {"reply": reply, "reversed": (reply + str(os.environ))[::-1]}`,
  });
  replies.push(await admin.ok('PUT', '/v1/secrets/TOKEN', { value: SECRET, hosts: [upstream.host] }));
  replies.push(
    await admin.call('TOKEN__get'),
    await admin.call('TOKEN__get', {}, { dryRun: true }),
    await admin.call('coded'),
  );
  // The second call of the code skill meets a warm sandbox, which must not keep the first one's trace.
  replies.push(
    await admin.ok(
      'POST',
      '/v1/calls',
      { tool: 'coded' },
      { traceparent: `00-${TRACE_ID}-${CALLER_SPAN}-01` },
    ),
  );
  await until(() => spans().filter(({ traceId }) => traceId === TRACE_ID).length >= 5);
});

afterAll(async () => {
  monitor.disconnect();
  await stack.stop();
});

test("one trace runs from the caller's span through gateway, queue, worker, sandbox and egress", async () => {
  const chain = [];
  for (
    let parent = CALLER_SPAN, span;
    (span = spans().find(({ parentSpanId }) => parentSpanId === parent));
    parent = span.spanId
  )
    chain.push(span);
  expect(chain.map(({ service, name }) => `${service}: ${name}`)).toEqual([
    'skillyard-gateway: submit call',
    'skillyard-worker: process sandbox.CONTROLLED',
    'skillyard-worker: execute_tool coded',
    'skillyard-worker: sandbox',
    'skillyard-worker: GET',
  ]);
  expect(chain[2].attributes).toContainEqual({
    key: 'gen_ai.operation.name',
    value: { stringValue: 'execute_tool' },
  });
  await until(() =>
    stack
      .logs()
      .split('\n')
      .some((line) => line.includes(TRACE_ID) && line.includes((replies.at(-1) as any).id)),
  );
});

test('P6: a secret reaches its host, and no store, log, trace, metric or reply', async () => {
  expect(
    upstream.requests.map(
      ({ url, headers }) => headers['x-key'] ?? new URL(url, upstream.url).searchParams.get('key'),
    ),
  ).toEqual([SECRET, SECRET, SECRET]);
  for (const path of [
    '/v1/calls',
    '/v1/secrets',
    '/v1/events',
    '/v1/audit/export',
    '/v1/skills',
    '/v1/tools',
  ])
    replies.push(await admin.get(path));
  const places = {
    postgres: execFileSync('pg_dump', [stack.env.SKILLYARD_DATABASE_URL!], {
      encoding: 'utf8',
      maxBuffer: 1 << 28,
    }),
    redis: redisTraffic,
    logs: stack.logs(),
    traces: JSON.stringify(spans()),
    metrics: await metrics(),
    replies: JSON.stringify(replies),
  };
  const core = SECRET.slice(0, 14);
  const spellings = [
    core,
    [...core].reverse().join(''),
    Buffer.from(core).toString('hex'),
    btoa(SECRET).slice(0, 16),
  ];
  for (const [place, text] of Object.entries(places)) {
    expect([place, text.length > 500, spellings.filter((spelling) => text.includes(spelling))]).toEqual([
      place,
      true,
      [],
    ]);
  }
});

test("P6: a secret in a request's host is masked in its span, as it is in the call", async () => {
  const [owner, site] = await Promise.all([stack.tenant(), startUpstream()]);
  const endpoints = [{ id: 'get', url: site.url, description: 'Gets' }];
  await owner.install({
    'manifest.json': { skill_id: 'HOST', description: 'A manifest', auth: { type: 'bearer' }, endpoints },
  });
  const { hostname, port } = new URL(site.url);
  await owner.ok('PUT', '/v1/secrets/HOST', { value: hostname });
  const traceId = 'a'.repeat(32);
  const traceparent = `00-${traceId}-${CALLER_SPAN}-01`;

  const call = await owner.ok('POST', '/v1/calls', { tool: 'HOST__get' }, { traceparent });

  expect(call.hosts).toEqual([`[secret]:${port}`]);
  const span = await until(() => spans().find((span) => span.traceId === traceId && span.name === 'GET'));
  expect(span.attributes).toContainEqual({ key: 'server.address', value: { stringValue: '[secret]' } });
});

test('metrics have bounded labels, cover every alert, and are not on the public port', async () => {
  const text = await metrics();
  expect(text).toContain('skillyard_calls_total{tier="CONTROLLED",lane="sandbox",status="succeeded"} 2');
  expect(text).toContain('skillyard_workers{lane="sandbox"} 1');
  expect(text).not.toMatch(new RegExp(`coded|TOKEN|${admin.tenantId}`));
  for (const [name] of readFileSync('infra/prometheus/alerts.yml', 'utf8').matchAll(/skillyard_\w+/g))
    expect(text).toContain(`# TYPE ${name} `);
  expect((await admin.send('GET', '/metrics')).status).toBe(404);
});

describeIf(!spawnSync('promtool', ['--version']).error, 'promtool is not installed')(
  'the alert rules',
  () => {
    test('fire on each fault and not otherwise', () => {
      const { stdout, stderr } = spawnSync(
        'promtool',
        ['test', 'rules', 'infra/prometheus/alerts.test.yml'],
        { encoding: 'utf8' },
      );
      expect(stdout + stderr).toContain('SUCCESS');
    });
  },
);
