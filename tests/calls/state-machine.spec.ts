import { randomUUID } from 'node:crypto';
import { expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import pg from 'pg';
import { isNextOnInstance } from '../../libs/execution/calls/src/store/instance-statements.js';
import { installEffects } from '../support/counting-skill.js';
import { Stack } from '../support/stack.js';
import { until } from '../support/until.js';

test('however decisions and cancellations race, a call ends once and has its effect only if approved', async () => {
  const admin = await Stack.shared().tenant();
  const effects = await installEffects(admin);
  await admin.ok('PUT', '/v1/policy', { rules: [{ tool: '*', effect: 'ask' }] });
  const burst = fc.array(fc.constantFrom('approve', 'approve', 'reject', 'cancel'), {
    minLength: 1,
    maxLength: 3,
  });
  const seen = new Set<string>();
  let count = 0;

  await fc.assert(
    fc.asyncProperty(fc.array(burst, { minLength: 1, maxLength: 3 }), async (bursts) => {
      const tag = `t${count++}`;
      const call = await admin.call('effects__now', { tag });
      const replies = [];
      for (const verbs of bursts) {
        replies.push(
          ...(await Promise.all(
            verbs.map(async (verb) => ({
              verb,
              ...(await admin.send('POST', `/v1/calls/${call.id}/${verb}`)),
            })),
          )),
        );
      }
      const { status } = await admin.ended(call);
      seen.add(status);
      const took = replies.filter((reply) => reply.status === 200);
      const decisions = took.map(({ verb }) => verb).filter((verb) => verb !== 'cancel');
      const actions = (await admin.get(`/v1/audit?callId=${call.id}`)).items.map(({ action }: any) => action);

      expect(replies.filter((reply) => ![200, 409].includes(reply.status))).toEqual([]);
      expect(decisions.length).toBeLessThanOrEqual(1);
      expect(took.filter(({ body }) => body.finishedAt && body.status !== status)).toEqual([]);
      expect(actions.filter((action: string) => /succeeded|rejected|cancelled|failed/.test(action))).toEqual([
        `call.${status}`,
      ]);
      expect(effects.count(tag)).toBeLessThanOrEqual(decisions[0] === 'approve' ? 1 : 0);
      if (status === 'succeeded') expect(effects.count(tag)).toBe(1);
    }),
    { seed: 1, numRuns: 30 },
  );
  expect([...seen].sort()).toEqual(['cancelled', 'rejected', 'succeeded']);
});

test('P2: a repeatable call that loses its worker gets the whole time in the queue again', async () => {
  const stack = Stack.shared();
  const admin = await stack.tenant();
  await admin.call('echo', { message: 'again' });
  await stack.sql(
    `UPDATE calls SET status = 'running', result = NULL, finished_at = NULL, lease_until = now(),
       queued_at = now() - interval '2 hours' WHERE tenant_id = $1`,
    [admin.tenantId],
  );
  const read = () =>
    stack.sql(
      `SELECT queued_at >= created_at AS "isRenewed" FROM calls WHERE tenant_id = $1 AND lease_until IS NULL`,
      [admin.tenantId],
    );
  expect(await until(async () => (await read())[0])).toEqual({ isRenewed: true });
});

test.each([
  ['is busy on a lost worker', 'running', 'gen_random_uuid()'],
  ['lives on another worker', 'queued', `(SELECT id FROM workers ORDER BY alive_until DESC LIMIT 1)`],
])('P5: calls whose instance %s are passed over in linear time', async (_, firstStatus, holder) => {
  const stack = Stack.shared();
  const { tenantId, keyId } = await (await stack.tenant()).withKey({});
  const count = 500;
  const client = new pg.Client(stack.env.SKILLYARD_DATABASE_URL);
  await client.connect();
  try {
    // Never committed, so that no worker takes the calls.
    await client.query(`BEGIN;
      INSERT INTO calls (tenant_id, id, key_id, tool, tool_id, tier, lane, status, args, decision, depth, dry_run,
        audited, timeout_ms, max_attempts, affinity, overlap)
      SELECT '${tenantId}', lpad(n::text, 32, '0')::uuid, '${keyId}', 't', 't', 'SAFE', 'sandbox',
        CASE n WHEN 1 THEN '${firstStatus}' ELSE 'queued' END, '{}', '{}', 0, false, false, 1, 1, 'server', 'same'
      FROM generate_series(1, ${count}) n;
      INSERT INTO instances (tenant_id, affinity, key_id, worker_id, id)
      VALUES ('${tenantId}', 'server', '${keyId}', ${holder}, gen_random_uuid())`);
    const next = await client.query(
      `SELECT id FROM calls c WHERE tenant_id = $1 AND finished_at IS NULL AND status = 'queued'
         AND (affinity IS NULL OR ${isNextOnInstance('$2', 'tenant_id = $1')}) ORDER BY id LIMIT 8`,
      [tenantId, randomUUID()],
    );
    const read = await client.query(
      `SELECT (seq_tup_read + idx_tup_fetch)::int AS rows FROM pg_stat_xact_user_tables WHERE relname = 'calls'`,
    );
    expect(next.rows).toEqual([]);
    expect(read.rows[0].rows).toBeLessThan(count ** 2 / 10);
  } finally {
    await client.end();
  }
});
