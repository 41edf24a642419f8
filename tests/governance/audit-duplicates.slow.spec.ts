import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { Stack } from '../support/stack.js';

let stack: Stack;

beforeAll(async () => {
  stack = await Stack.start({}, { workers: 0 });
});
afterAll(() => stack.stop());

test("P4: a second entry of one number is found where an export's batch ends", async () => {
  const admin = await stack.tenant();
  const sql = (text: string) => stack.sql(text, [admin.tenantId]);
  await sql(`INSERT INTO audit_entries (tenant_id, actor, action, details)
    SELECT $1, 'x', 'y', '{}' FROM generate_series(1, 1098)`);
  expect(await admin.get('/v1/audit/verify')).toMatchObject({ intact: true, entries: 1100 });

  await stack.sql('DROP INDEX audit_chain');
  await sql(`INSERT INTO audit_entries (tenant_id, seq, actor, action, details, hash)
    VALUES ($1, 500, 'x', 'forged', '{}', '')`);
  expect((await admin.get('/v1/audit/verify')).intact).toBe(false);
  expect(await admin.get('/v1/audit/export')).toContain('forged');
});
