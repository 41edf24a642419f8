import { expect, test } from '@jest/globals';
import { auditCsv } from '../../libs/security/audit/src/csv.js';
import { summarize } from '../../libs/features/maintenance/src/stats/histogram.js';
import { Api } from '../support/api.js';
import { runCli } from '../support/cli.js';
import { Stack } from '../support/stack.js';
import { until } from '../support/until.js';

const stack = Stack.shared();

test('counts each call once, by tier and tool, however many read at a time', async () => {
  const [admin, other] = [await stack.tenant(), await stack.tenant()];
  const call = async (index: number) => {
    await (index % 4 ? admin.call('echo', { message: 'hi' }) : admin.call('datetime', { tz: 'Nowhere' }));
    await admin.get('/v1/stats/calls');
  };
  await Promise.all(Array.from({ length: 20 }, (_, index) => call(index)));
  await until(async () => (await admin.get('/v1/stats/calls')).total.calls >= 20);

  for (const range of ['1h', '24h', '7d']) {
    const { total, series, tools } = await admin.get(`/v1/stats/calls?range=${range}`);
    expect(total).toMatchObject({ calls: 20, errors: 5, p50Ms: expect.any(Number) });
    expect(series.reduce((sum: number, { byTier }: any) => sum + (byTier.SAFE ?? 0), 0)).toBe(20);
    expect(tools).toMatchObject([
      { tool: 'echo', calls: 15, errors: 0 },
      { tool: 'datetime', calls: 5, errors: 5 },
    ]);
  }
  expect((await admin.get('/v1/stats/calls?tool=echo')).total.calls).toBe(15);
  expect((await admin.get('/v1/stats/calls?tier=PRIVILEGED')).total.calls).toBe(0);
  expect((await other.get('/v1/stats/calls')).total).toEqual({
    calls: 0,
    errors: 0,
    refused: 0,
    p50Ms: null,
    p95Ms: null,
  });
  const oneUser = await admin.withKey({ role: 'reviewer', user: 'ada' });
  expect((await oneUser.send('GET', '/v1/stats/calls')).status).toBe(403);
});

test('percentiles leave out calls that never started', () => {
  const bins = [
    [40, 6],
    [-1, 500],
    [8, 94],
  ].map(([latency, calls]) => ({ latency: latency!, calls: calls!, errors: 0, refused: 0 }));
  expect(summarize(bins)).toEqual({ calls: 600, errors: 0, refused: 0, p50Ms: 4, p95Ms: 1020 });
});

test('shows what waits and which limits are nearly used', async () => {
  const admin = await stack.tenant();
  await admin.ok('PUT', '/v1/policy', {
    rules: [
      { tool: 'echo', perHour: 4 },
      { tool: 'e*', perHour: 1 },
      { tool: 'datetime', effect: 'ask' },
    ],
  });
  for (const message of 'abc') await admin.call('echo', { message });
  await admin.call('datetime', {}, { waitMs: 0 });
  expect((await admin.get('/v1/stats/limits')).items).toMatchObject([
    { kind: 'tool', name: 'echo', used: 3, limit: 4 },
    { kind: 'unfinished', used: 1, limit: 10_000 },
  ]);
  expect((await admin.get('/v1/stats/queues')).items[0]).toEqual({
    tier: 'SAFE',
    held: 1,
    queued: 0,
    running: 0,
  });
  expect((await stack.operator.get('/v1/stats/queues')).items[0].held).toBeGreaterThan(0);
});

test('audit search takes its text literally, and pages on through a long chain', async () => {
  const admin = await stack.tenant();
  for (const name of ['100% "sure"', 'a_b', 'axb', 'back\\slash']) await admin.withKey({ name });
  const found = async (q: string) =>
    (await admin.get(`/v1/audit?q=${encodeURIComponent(q)}`)).items.map(({ details }: any) => details.name);
  expect(await found('% "SURE')).toEqual(['100% "sure"']);
  expect(await found('a_b')).toEqual(['a_b']);
  expect(await found('k\\s')).toEqual(['back\\slash']);

  await stack.sql(
    `INSERT INTO audit_entries (tenant_id, actor, action, details, seq, hash) VALUES ($1, 'x', 'far.ahead', '{}', 120000, '')`,
    [admin.tenantId],
  );
  expect(await admin.get('/v1/audit?q=axb')).toEqual({ items: [], nextCursor: '70001' });
  expect((await admin.get('/v1/audit/export.csv?q=axb')).trim().split('\r\n')).toHaveLength(2);
});

test('no cell of the CSV can start a formula', async () => {
  async function* pages() {
    yield [
      {
        tenantId: '',
        seq: 1,
        at: 'now',
        actor: '=1+1',
        action: '@a;=b',
        details: { name: 'é,"' },
        hash: '-2',
      },
    ];
  }
  expect(await Array.fromAsync(auditCsv('tenant', pages()))).toEqual([
    '\ufeff"seq","at","actor","action","callId","details","hash"\r\n',
    `1,"now","'=1+1","'@a;=b",,"{""name"":""é,\\""""}","'-2"\r\n`,
  ]);
});

test('skillyard demo fills a tenant of its own, and contacts no host', async () => {
  await stack.waitForSandboxStatus();
  const { code, stdout, stderr } = await runCli(['demo'], {
    SKILLYARD_URL: stack.url,
    SKILLYARD_OPERATOR_KEY: stack.operator.key,
  });
  expect({ code, stdout }).toEqual({ code: 0, stdout: expect.stringContaining('/console/#link=') });
  expect(stderr).not.toContain('Skipped');
  const demo = new Api(stack.url, /sky_\S+/.exec(stderr)![0]);
  const { items: calls } = await demo.get('/v1/calls');
  expect(calls.flatMap(({ hosts }: any) => hosts)).toEqual([]);
  expect(new Set(calls.map(({ status }: any) => status))).toEqual(
    new Set(['succeeded', 'failed', 'rejected', 'awaiting_approval']),
  );
  expect(calls.find(({ tool }: any) => tool === 'run_agent').output).toMatch(/= 600\.$/);
  for (const list of ['skills', 'schedules', 'secrets', 'oauth/providers', 'drafts', 'agents', 'webhooks']) {
    await until(async () => (await demo.get(`/v1/${list}`)).items.length > 0);
  }
}, 180_000);
