import 'reflect-metadata';
import { randomUUID } from 'node:crypto';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import pg from 'pg';
import { isNextOnInstance } from '../../libs/execution/calls/src/store/instance-statements.js';
import {
  LIST_CHILDREN,
  TAKE_DUE as TAKE_CALLS_TO_REDACT,
} from '../../libs/execution/calls/src/store/redaction-store.js';
import { WAKE_ALL } from '../../libs/execution/calls/src/store/running-calls.js';
import { CLAIM } from '../../libs/execution/calls/src/store/statements.js';
import { listParts } from '../../libs/execution/catalog/src/skill-files.js';
import { walk } from '../../libs/features/builtins/src/memory/store/walk.js';
import { deleteUpTo } from '../../libs/features/maintenance/src/retention/eraser.js';
import { EXPIRIES } from '../../libs/features/maintenance/src/retention/expiry.js';
import {
  READ_ENDED_TASKS,
  TAKE_DUE as TAKE_DUE_SCHEDULES,
} from '../../libs/features/schedules/src/scheduler.js';
import { NEXT_ENDPOINTS } from '../../libs/features/webhooks/src/webhook-sender.js';
import { Prisma } from '../../libs/platform/database/src/index.js';
import { migrate } from '../../libs/platform/database/src/migrate.js';
import { revokeUnderLock, revokeWithDescendants } from '../../libs/security/identity/src/key-rows.js';
import { PLATFORM_TENANT } from '../../libs/shared/contracts/src/index.js';
import { newDatabase } from '../support/stack.js';

// Postgres plans by its statistics, which lag behind a backlog and know nothing of a new tenant.

const COUNT = 300;
const tenant = `'${PLATFORM_TENANT}'::uuid`;
/** A tenant that came after the statistics were taken. */
const NEW_ID = randomUUID();
const newcomer = `'${NEW_ID}'::uuid`;
const series = `generate_series(1, ${COUNT}) n`;
const toId = (group: number, n = 'n') => `lpad((${group} * 10000 + ${n})::text, 32, '0')::uuid`;
const addCalls = (
  group: number,
  status: string,
  { parent = 'NULL', affinity = 'NULL', from = series, owner = tenant } = {},
) => `
    INSERT INTO calls (tenant_id, id, key_id, tool, tool_id, tier, lane, status, args, decision, depth, dry_run,
      audited, timeout_ms, max_attempts, parent_id, affinity, created_at, finished_at)
    SELECT ${owner}, ${toId(group)}, ${tenant}, 't', 't', 'SAFE', 'sandbox', '${status}', '{}', '{}', 0, false,
      false, 1, 1, ${parent}, ${affinity}, '2000-01-01', ${status === 'succeeded' ? 'now()' : 'NULL'} FROM ${from};`;
let client: pg.Client;

const listNodes = (node: any): any[] => [node, ...(node.Plans ?? []).flatMap(listNodes)];

function countRows(plan: any): number {
  const nodes = listNodes(plan);
  const counts = nodes.map((node) => {
    const removed = (node['Rows Removed by Filter'] ?? 0) + (node['Rows Removed by Join Filter'] ?? 0);
    // A filter searches a subquery's array item by item, which counts if that is as long as the backlog.
    const source = /ANY \(\((InitPlan \d+)\)/.exec(node.Filter ?? '')?.[1];
    const items = source ? nodes.find((other) => other['Subplan Name'] === source)['Actual Rows'] : 0;
    return node['Actual Loops'] * (node['Actual Rows'] + removed) * (items < COUNT ? 1 : items);
  });
  return counts.reduce((sum, count) => sum + count);
}

beforeAll(async () => {
  const url = await newDatabase();
  await migrate(url);
  client = new pg.Client(url);
  await client.connect();
  await client.query(`${addCalls(1, 'succeeded', { parent: toId(2), from: 'generate_series(1, 2000) n' })}
      ANALYZE calls; INSERT INTO tenants (id, slug, settings) VALUES (${newcomer}, 'new', '{}')`);
});
beforeEach(() => client.query('BEGIN'));
afterEach(() => client.query('ROLLBACK'));
afterAll(() => client.end());

const addKeys = (owner: string) => `
  INSERT INTO api_keys (tenant_id, id, hash, name, role, max_tier, tools, parent_id)
  SELECT ${owner}, ${toId(1)}, gen_random_uuid(), 'k', 'agent', 'SAFE', '{}', CASE WHEN n > 1 THEN ${toId(1, '1')} END FROM ${series};`;
const addTasks = (owner: string, awaitsCall: boolean) => `
  INSERT INTO schedules (tenant_id, id, kind, key_id, end_user, name, timing, details, status, due_at, awaits_call, last_call_id)
  SELECT ${owner}, ${toId(1)}, 'task', ${toId(1)}, '', '', '', '', 'active', now(), ${awaitsCall}, ${toId(2)} FROM ${series};`;
const addVersions = (owner: string) => `
  INSERT INTO skill_versions SELECT ${owner}, n, 's', '{}', 'k', '2000-01-01' FROM ${series};`;
const addSkills = `INSERT INTO skills (tenant_id, name, digest, updated_at) SELECT ${tenant}, n, n, now() FROM ${series};`;
const addFiles = (owner: string) => `
  INSERT INTO skill_files (tenant_id, digest, path, content) SELECT ${owner}, '1', n, '' FROM ${series};`;
const addGraph = (owner: string, user: string) => `
  INSERT INTO entities (tenant_id, end_user, key, name) SELECT ${owner}, '${user}', n, n FROM ${series};
  INSERT INTO relations SELECT ${owner}, '${user}', 1, 'r', n FROM ${series};`;
const AS_NEWCOMER = `SET LOCAL role skillyard_tenant; SET LOCAL skillyard.tenant = '${NEW_ID}';`;
const FEW = COUNT ** 2 / 10;

/** The rows that a statement handles. It runs in a savepoint, and so changes nothing. */
async function explain(statement: string, values: unknown[]): Promise<number> {
  await client.query('SAVEPOINT explained');
  const { rows } = await client.query(`EXPLAIN (ANALYZE, FORMAT JSON) ${statement}`, values);
  await client.query('ROLLBACK TO explained');
  return countRows(rows[0]['QUERY PLAN'][0].Plan);
}

test.each([
  [
    'waking parents',
    addCalls(2, 'running') + addCalls(3, 'awaiting_approval', { parent: toId(2) }),
    WAKE_ALL,
    [],
  ],
  [
    'choosing the next call of an instance',
    addCalls(2, 'awaiting_approval', { affinity: `'kernel'` }) +
      addCalls(3, 'queued', { affinity: `'kernel'` }),
    `SELECT id FROM calls c WHERE tenant_id = ${tenant} AND finished_at IS NULL AND status = 'queued'
         AND (affinity IS NULL OR ${isNextOnInstance(tenant, `tenant_id = ${tenant}`)}) ORDER BY id LIMIT 8`,
    [],
  ],
  ['expiring calls', addCalls(2, 'running'), EXPIRIES.calls, [30, 8]],
  [
    'expiring skill versions',
    `${addCalls(2, 'queued')}
       INSERT INTO skill_versions SELECT ${tenant}, n, 's', '{}', 'k', '2000-01-01' FROM ${series}`,
    EXPIRIES.versions,
    [30, COUNT],
  ],
  [
    'expiring skill versions that are in use',
    addVersions(tenant) + addSkills,
    EXPIRIES.versions,
    [30, COUNT],
  ],
  [
    'finding due webhooks',
    `
      INSERT INTO audit_heads VALUES (${tenant}, 1, '');
      INSERT INTO audit_entries (tenant_id, actor, action, details, seq) VALUES (${tenant}, '', '', '', 1);
      INSERT INTO webhooks (tenant_id, id, url, types, sealed_secret, audit_seq)
      SELECT ${tenant}, ${toId(1)}, '', '{}', '', CASE WHEN n % 2 = 0 THEN 0 END FROM generate_series(1, 20) n;
      INSERT INTO webhook_deliveries (tenant_id, webhook_id, event_id, payload)
      SELECT ${tenant}, ${toId(1, '1')}, n, '' FROM generate_series(1, 2000) n;
      ANALYZE webhooks, webhook_deliveries`,
    NEXT_ENDPOINTS,
    [[], 32],
  ],
])('P5: %s takes linear time', async (_, backlog, statement, values) => {
  await client.query(backlog);
  expect(await explain(statement, values)).toBeLessThan(FEW);
});

describe('P5: for a tenant that the statistics do not show yet, linear time is taken by', () => {
  const addTree =
    addCalls(2, 'succeeded', { owner: newcomer, from: 'generate_series(1, 1) n' }) +
    addCalls(3, 'succeeded', { owner: newcomer, parent: toId(2, '1') });
  const keys = `${addKeys(tenant)} ANALYZE api_keys; ${addKeys(newcomer)}`;
  const tasks = (awaitsCall: boolean) =>
    `${keys} ${addTasks(tenant, false)} ANALYZE schedules; ${addTasks(newcomer, awaitsCall)}`;

  test.each([
    [
      'taking calls to redact',
      `${addCalls(2, 'running', { owner: newcomer })} ${addCalls(3, 'succeeded', { owner: newcomer, parent: toId(2) })}
      UPDATE calls SET redact_version = 1, finished_at = finished_at - interval '1 hour' WHERE tenant_id = ${newcomer};`,
      TAKE_CALLS_TO_REDACT,
      [NEW_ID],
    ],
    [
      'listing a level of descendants',
      addTree,
      LIST_CHILDREN,
      [NEW_ID, Array.from({ length: COUNT }, (_, n) => String(30001 + n).padStart(32, '0'))],
    ],
    ['taking due schedules', tasks(false), TAKE_DUE_SCHEDULES, [50, 1000]],
    ['finding ended tasks', tasks(true) + addCalls(2, 'queued', { owner: newcomer }), READ_ENDED_TASKS, [50]],
  ])('%s', async (_, backlog, statement, values) => {
    await client.query(backlog + AS_NEWCOMER);
    expect(await explain(statement, values)).toBeLessThan(FEW);
  });

  const walkGraph = (tx: any) =>
    walk(tx, { tenantId: NEW_ID, user: 'new' }, '1', { depth: 2, direction: 'both' }, () => false);
  test.each<[string, string, (tx: any) => Promise<unknown>]>([
    ['revoking a key', keys, (tx) => revokeWithDescendants(tx, '10001'.padStart(32, '0'))],
    [
      'revoking many keys',
      keys,
      (tx) =>
        revokeUnderLock(
          tx,
          Array.from({ length: COUNT - 1 }, (_, n) => String(10002 + n).padStart(32, '0')),
        ),
    ],
    [
      'walking a graph',
      `${addGraph(tenant, 'new')} ANALYZE relations; ${addGraph(newcomer, 'new')}`,
      walkGraph,
    ],
    [
      "walking a new user's graph",
      `${addGraph(newcomer, 'old')} ANALYZE relations; ${addGraph(newcomer, 'new')}`,
      walkGraph,
    ],
    ['erasing rows', addTree, (tx) => deleteUpTo(tx, Prisma.sql`calls WHERE tenant_id = ${NEW_ID}`, COUNT)],
    [
      "listing a skill's files",
      `${addVersions(tenant)} ${addFiles(tenant)} ANALYZE skill_versions, skill_files; ${addVersions(newcomer)} ${addFiles(newcomer)}`,
      (tx) => listParts(tx, '1', Prisma.sql`true`),
    ],
  ])('%s', async (_, backlog, work) => {
    await client.query(backlog + AS_NEWCOMER);
    const counts: number[] = [];
    const run = async (strings: string[], ...parts: unknown[]) => {
      const { text, values } = Prisma.sql(strings, ...parts);
      counts.push(await explain(text, values));
      return (await client.query(text, values)).rows;
    };
    await work({ $queryRaw: run, $executeRaw: run });
    expect(counts).not.toEqual([]);
    expect(Math.max(...counts)).toBeLessThan(FEW);
  });
});

test('P5: a claim looks up the keys of its calls, and cannot be planned to go through all keys', async () => {
  const { rows } = await client.query(`EXPLAIN (FORMAT JSON) ${CLAIM}`, [[NEW_ID], [NEW_ID], 1000]);
  const scans = listNodes(rows[0]['QUERY PLAN'][0].Plan).filter(
    (node) => node['Relation Name'] === 'api_keys',
  );
  expect(scans.map((node) => node['Parent Relationship'])).toEqual(['SubPlan']);
});

test("P5: a tenant table's further indexes have a condition, so that none is taken for its primary key", async () => {
  const { rows } = await client.query(
    `SELECT indexname FROM pg_indexes WHERE indexdef ~ '^CREATE INDEX .* btree \\(tenant_id[^)]*\\)$'`,
  );
  expect(rows).toEqual([]);
});

test.each([
  [
    'relations',
    `${addGraph(tenant, 'new')} ANALYZE relations; ${addGraph(newcomer, 'new')}
       DELETE FROM entities WHERE tenant_id = ${newcomer} AND key::int > 200`,
  ],
  [
    'api_keys',
    `INSERT INTO api_keys SELECT ${tenant}, ${toId(1)}, n, 'k', 'agent', 'SAFE', '{}' FROM ${series};
       ANALYZE api_keys; DELETE FROM api_keys WHERE id <= ${toId(1, '100')}`,
  ],
  [
    'applied_items',
    `INSERT INTO applied_items SELECT ${tenant}, 'secret', n, '', '', 'k', now() FROM ${series};
       INSERT INTO secrets SELECT ${tenant}, n, '', '', '{}', false, false, now() FROM generate_series(1, 100) n;
       ANALYZE applied_items; DELETE FROM secrets`,
  ],
  [
    'agents',
    `${addKeys(tenant)} INSERT INTO agents SELECT ${tenant}, ${toId(1)}, ${toId(1)}, '', n, 'archived', '' FROM ${series};
      ANALYZE agents; DELETE FROM api_keys WHERE id > ${toId(1, '200')}`,
  ],
  [
    'schedules',
    `${addKeys(tenant)} ${addTasks(tenant, false)} ANALYZE schedules; DELETE FROM api_keys WHERE id > ${toId(1, '200')}`,
  ],
  [
    'skills',
    `${addVersions(tenant)} ${addSkills} ANALYZE skills; DELETE FROM skill_versions WHERE digest::int <= 100`,
  ],
])('P5: deleting what %s refer to takes linear time', async (table, statements) => {
  // The counters may hold earlier transactions' rows.
  const count = async () =>
    (
      await client.query(
        `SELECT (seq_tup_read + idx_tup_fetch)::int AS read, n_tup_del::int AS deleted
         FROM pg_stat_xact_user_tables WHERE relname = $1`,
        [table],
      )
    ).rows[0];
  const before = await count();
  await client.query(`SET LOCAL enable_seqscan = off; ${statements}`);
  const after = await count();
  expect(after.deleted - before.deleted).toBe(100);
  expect(after.read - before.read).toBeLessThan(10 * COUNT);
});
