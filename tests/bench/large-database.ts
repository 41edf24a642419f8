import assert from 'node:assert';
import type { Api } from '../support/api.js';
import type { Stack } from '../support/stack.js';
import { until } from '../support/until.js';
import { CALCULATE, drive, heading, median, repeat, report, residentMib, timed } from './load.js';
import { newAgent, startProduct } from './product.js';

const UNUSED_KEY = '01a2ae05-0000-7000-8000-000000000000';

const PAGES = [
  '/v1/calls',
  '/v1/calls?tool=calculate',
  '/v1/calls?status=interrupted',
  '/v1/calls?tier=PRIVILEGED',
  '/v1/calls?session=s7',
  '/v1/activity',
  '/v1/activity?status=refused',
  '/v1/activity?user=u7',
  `/v1/activity?keyId=${UNUSED_KEY}`,
  '/v1/audit',
  '/v1/audit?seq=7',
  `/v1/audit?actor=key:${UNUSED_KEY}`,
  '/v1/audit?action=key.created',
  '/v1/audit?q=nowhere',
  '/v1/events',
  '/v1/tools',
  '/v1/tools?q=invoice+7',
  // The usual size has only ten skills, and both pages should be full.
  '/v1/skills?limit=10',
  '/v1/instances?limit=50',
  '/v1/instances?user=u7',
  '/v1/people',
  '/v1/tenants',
];

/** One instance in 100 lives. The rest have ended, and stay until retention removes them. No process is behind any. */
async function addInstancesAndPeople(stack: Stack, admin: Api, units: number, label: string) {
  await stack.sql(
    `INSERT INTO instances (tenant_id, affinity, end_user, worker_id, key_id, id, kind, name, started_at)
     SELECT $1, $2::text || n, 'u' || n / 100 % 50, (SELECT id FROM workers), (SELECT id FROM api_keys WHERE tenant_id = $1 LIMIT 1),
       CASE WHEN n % 100 = 0 THEN gen_random_uuid() END, 'kernel', $2::text || n, now()
     FROM generate_series(1, $3) n`,
    [admin.tenantId, label, 5000 * units],
  );
  await stack.sql(
    `INSERT INTO people (tenant_id, id, issuer, subject, email, email_verified, groups, roles, end_user, last_seen_at)
     SELECT $1, gen_random_uuid(), 'http://127.0.0.1', email, email, true, '{staff}', '{agent}', email, now()
     FROM generate_series(1, $3) n, concat($2::text, n, '@example.com') email`,
    [admin.tenantId, label, 1000 * units],
  );
}

/**
 * Adds `units` of the usual size, which is 100 tenants and, in one tenant, 100,000 calls and audit entries,
 * 5,000 refusals, 5,000 instances, 1,000 people and 1,000 tools.
 */
async function grow(stack: Stack, admin: Api, units: number, label: string) {
  await Promise.all(Array.from({ length: 4 }, () => repeat(25 * units, () => stack.tenant())));
  await addInstancesAndPeople(stack, admin, units, label);
  for (let skill = 0; skill < 10 * units; skill++) {
    const endpoints = Array.from({ length: 100 }, (_, index) => ({
      id: `get_${index}`,
      url: 'http://127.0.0.1/',
      description: `Reads ${index % 2 ? 'order' : 'invoice'} ${index}`,
      params: [{ name: 'id' }],
    }));
    await admin.install({
      'manifest.json': { skill_id: `${label}${skill}`, description: 'Filler', endpoints },
    });
  }
  const { id } = await admin.call('echo', { message: 'filler' });
  // Ids start with their time, so these count up from a day ago.
  await stack.sql(
    `WITH added AS (
       INSERT INTO calls (tenant_id, id, key_id, tool, tool_id, tier, lane, status, args, result, decision, session, end_user, depth,
         dry_run, audited, timeout_ms, max_attempts, created_at, started_at, finished_at)
       SELECT tenant_id, (lpad(to_hex((extract(epoch FROM at) * 1000)::bigint), 12, '0') || '7000800000' || lpad(to_hex(n), 10, '0'))::uuid,
         key_id, tool, tool_id, tier, lane, status, args, result, decision, 's' || n % 100, 'u' || n % 100, 0, false, true, 1000, 1, at, at, at
       FROM calls, generate_series(1, $2) n, LATERAL (SELECT now() - interval '1 day' + n * interval '10 ms' AS at) t WHERE id = $1
       RETURNING *
     ), refused AS (
       INSERT INTO refusals (tenant_id, id, key_id, tool, tier, args, code, message, end_user, dry_run, created_at)
       SELECT tenant_id, overlay(id::text placing '9' from 20)::uuid, key_id, tool, tier, args, 'policy_denied', 'No.', end_user, false, created_at
       FROM added WHERE session IN ('s3', 's7', 's11', 's15', 's19')
     ), announced AS (INSERT INTO events (tenant_id, type, data) SELECT tenant_id, 'call.finished', '{}' FROM added)
     INSERT INTO audit_entries (tenant_id, actor, action, call_id, details) SELECT tenant_id, 'worker', 'call.succeeded', id, '{"tool":"echo"}' FROM added`,
    [id, 100_000 * units],
  );
  await until(
    async () => (await stack.sql('SELECT FROM audit_entries WHERE seq IS NULL LIMIT 1')).length === 0,
    600_000,
  );
  await stack.sql('VACUUM ANALYZE');
  await stack.sql('CHECKPOINT');
}

export async function size() {
  const stack = await startProduct();
  const { admin, agent } = await newAgent(stack, { tier: 'CONTROLLED' });
  const measure = async () => {
    await drive(agent, CALCULATE, 64, 5000);
    const figures = [
      median(await repeat(3, async () => (await drive(agent, CALCULATE, 64, { seconds: 4 })).perSecond)),
    ];
    for (const path of PAGES) {
      const api = path === '/v1/tenants' ? stack.operator : admin;
      figures.push(median(await repeat(31, () => timed(() => api.get(path)))));
    }
    for (const list of ['instances', 'people'])
      assert.equal((await admin.get(`/v1/${list}?limit=50`)).items.length, 50);
    return figures;
  };
  await grow(stack, admin, 1, 'a');
  const usual = await measure();
  await grow(stack, admin, 9, 'b');
  const large = await measure();
  heading('Ten times the size', 'Work', 'Usual', 'Ten times', 'Ratio', 'Target');
  for (const [index, name] of ['Audited calls/s', ...PAGES.map((path) => `\`${path}\`, ms`)].entries()) {
    report(
      name,
      usual[index]!,
      large[index]!,
      large[index]! / usual[index]!,
      index === 0 ? '0.8 or more' : '2 or less',
    );
  }

  const gateway = stack.gateways[0]!;
  const before = residentMib(gateway);
  let peak = before;
  const sampler = setInterval(() => (peak = Math.max(peak, residentMib(gateway))), 100);
  let bytes = 0;
  const exportMs = await timed(async () => {
    for await (const chunk of (await admin.fetch('GET', '/v1/audit/export')).body!) bytes += chunk.length;
  });
  const verifyMs = await timed(async () => assert((await admin.get('/v1/audit/verify')).entries > 1_000_000));
  clearInterval(sampler);
  heading(
    'Streaming the large audit chain',
    'Export, MiB',
    'Export, s',
    'Verify, s',
    'Gateway before, MiB',
    'Gateway at most, MiB',
  );
  report(bytes / 2 ** 20, exportMs / 1000, verifyMs / 1000, before, peak);
  await stack.stop();
}
