import { randomBytes } from 'node:crypto';
import { expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { entryHash, parseAuditLines, verifyChain } from '#shared/audit-chain';
import type { Api } from '../support/api.js';
import { runCli } from '../support/cli.js';
import { Stack } from '../support/stack.js';
import { until } from '../support/until.js';

const stack = Stack.shared();
const LENGTH = 6;

interface Chain {
  admin: Api;
  /** Runs SQL as the database's owner, with the tenant's id as $1. */
  sql(text: string, ...values: unknown[]): Promise<any[]>;
}

/** Six sealed entries, with checkpoints at the third and the last. */
async function newChain(): Promise<Chain> {
  const admin = await stack.tenant();
  for (let seq = 3; seq <= LENGTH; seq++) {
    await admin.withKey({});
    if (seq % 3 === 0) await admin.get('/v1/audit/checkpoint');
  }
  return { admin, sql: (text, ...values) => stack.sql(text, [admin.tenantId, ...values]) };
}

const edit =
  (change: string) =>
  async ({ sql }: Chain, seq: number) => {
    await sql(`UPDATE audit_entries SET ${change} WHERE tenant_id = $1 AND seq = $2`, seq);
    return seq;
  };

/** With the hash that follows from the entry before it, which takes no key. */
async function forge({ admin, sql }: Chain, seq: number | string) {
  const [before] = await sql(
    'SELECT hash FROM audit_entries WHERE tenant_id = $1 AND seq < $2 ORDER BY seq DESC',
    seq,
  );
  const entry = {
    tenantId: admin.tenantId,
    seq: Number(seq),
    at: new Date().toISOString(),
    actor: 'x',
    action: 'forged',
    details: {},
  };
  await sql(
    `INSERT INTO audit_entries (tenant_id, seq, at, actor, action, details, hash) VALUES ($1, $2, $3, 'x', 'forged', '{}', $4)`,
    seq,
    entry.at,
    entryHash(before?.hash ?? '0'.repeat(64), entry),
  );
  return Number(seq);
}

const renumber = async ({ sql }: Chain, from: number, to: number) =>
  sql('UPDATE audit_entries SET seq = $3 WHERE tenant_id = $1 AND seq = $2', from, to);

const moveHead =
  (seq: string) =>
  async ({ sql }: Chain) => {
    await sql('UPDATE audit_heads SET seq = $2 WHERE tenant_id = $1', seq);
    return LENGTH + 1;
  };

/** Each is given an entry's number, and gives the number that a check must name. */
const TAMPERINGS: Record<string, (chain: Chain, seq: number) => Promise<number>> = {
  'another actor': edit(`actor = actor || '!'`),
  'another action': edit(`action = 'x'`),
  'another time': edit(`at = at + interval '1 ms'`),
  'an endless time': edit(`at = 'infinity'`),
  'a time in the year 200,000': edit(`at = '200000-01-01'`),
  'another call': edit('call_id = gen_random_uuid()'),
  'no hash': edit('hash = NULL'),
  'details that are cut': edit('details = left(details, 9)'),
  'details that are no object': edit(`details = 'null'`),
  'details with a key written twice': edit(
    `details = regexp_replace(details, '^\\{("[^"]+")', '{\\1:"forged",\\1')`,
  ),
  'details too deep to hash': edit(`details = '{"a":' || repeat('[', 20000) || repeat(']', 20000) || '}'`),
  async 'a removal'({ sql }, seq) {
    await sql('DELETE FROM audit_entries WHERE tenant_id = $1 AND seq = $2', seq);
    return seq;
  },
  async 'a cut tail, with the head moved back'({ sql }, seq) {
    await sql(
      `WITH gone AS (DELETE FROM audit_entries WHERE tenant_id = $1 AND seq >= $2)
       UPDATE audit_heads SET seq = $2 - 1, hash = coalesce(
         (SELECT hash FROM audit_entries WHERE tenant_id = $1 AND seq = $2 - 1), repeat('0', 64)) WHERE tenant_id = $1`,
      seq,
    );
    return seq;
  },
  async 'a removal of everything'({ sql }) {
    await sql('DELETE FROM audit_entries WHERE tenant_id = $1');
    return 1;
  },
  async 'a reordering'(chain, given) {
    const seq = Math.min(given, LENGTH - 1);
    for (const [from, to] of [
      [seq, -1],
      [seq + 1, seq],
      [-1, seq + 1],
    ])
      await renumber(chain, from!, to!);
    return seq;
  },
  async 'an insertion in the middle'(chain, seq) {
    for (let later = LENGTH; later >= seq; later--) await renumber(chain, later, later + 1);
    await forge(chain, seq);
    await edit(`hash = md5(hash)`)(chain, seq);
    return seq;
  },
  'an insertion before the first': (chain, seq) => forge(chain, 1 - seq).then(() => 1),
  'an insertion past the head': (chain, seq) => forge(chain, LENGTH + seq),
  'an insertion at the highest number': (chain) =>
    forge(chain, '9223372036854775807').then(() => 999_999_999_999_999),
  async 'an insertion that the chain then grows past'(chain) {
    await forge(chain, LENGTH + 1);
    await chain.admin.withKey({});
    return LENGTH + 1;
  },
  async 'a head far ahead'({ sql }) {
    await sql('UPDATE audit_heads SET seq = 1e14 WHERE tenant_id = $1');
    return LENGTH + 1;
  },
  'a head at the highest number': moveHead('9223372036854775807'),
  'a head below zero': moveHead('-5'),
  async 'a new entry that cannot be read'({ sql }) {
    await sql(
      `INSERT INTO audit_entries (tenant_id, actor, action, details) VALUES ($1, 'x', 'forged', '{')`,
    );
    return LENGTH + 1;
  },
  async 'a checkpoint with an endless time'({ sql }) {
    await sql(`UPDATE audit_checkpoints SET at = 'infinity' WHERE tenant_id = $1 AND seq = 3`);
    return 1;
  },
};

test.each(Object.entries(TAMPERINGS))(
  'P4: the check names the first bad entry after %s, and the list and exports still open',
  async (name, tamper) => {
    const property = fc.asyncProperty(fc.integer({ min: 1, max: LENGTH }), async (seq) => {
      const chain = await newChain();
      const { admin } = chain;
      const broken = { intact: false, firstBadSeq: await tamper(chain, seq) };

      expect(await admin.get('/v1/audit/verify')).toMatchObject(broken);
      const exported = await admin.get('/v1/audit/export');
      expect(await verifyChain(parseAuditLines(exported.split('\n')))).toMatchObject(broken);
      const stored = await chain.sql('SELECT FROM audit_entries WHERE tenant_id = $1');
      expect((await admin.get('/v1/audit')).items).toHaveLength(stored.length);
      expect((await admin.get('/v1/audit/export.csv')).trim().split('\r\n')).toHaveLength(stored.length + 1);
      expect((await admin.send('GET', '/v1/audit/export.csv?q=key')).status).toBe(200);
    });
    await fc.assert(property, { seed: name.length, numRuns: 2, endOnFailure: true });
  },
);

test.each([
  ['audit_entries', 'details', 3, 3],
  ['audit_entries', 'hash', 3, 3],
  ['audit_checkpoints', 'public_key', 3, 1],
] as const)(
  'P4: a huge value in %s.%s is named, and only its start is read',
  async (table, column, seq, firstBadSeq) => {
    const { admin, sql } = await newChain();
    await sql(
      `UPDATE ${table} SET ${column} = '{"a":"' || repeat('x', 34000000) || '"}' WHERE tenant_id = $1 AND seq = $2`,
      seq,
    );
    expect(await admin.get('/v1/audit/verify')).toMatchObject({ intact: false, firstBadSeq });
    for (const path of ['/v1/audit', '/v1/audit/export', '/v1/audit/export.csv']) {
      const { status, bytes } = await admin.send('GET', path);
      expect([status, bytes.length < 50_000]).toEqual([200, true]);
    }
  },
);

test('P4: an edit with a matching hash of its own is not blamed on the next entry alone', async () => {
  const { admin, sql } = await newChain();
  const [, , before, entry] = (await admin.get('/v1/audit')).items.reverse();
  const hash = entryHash(before.hash, { ...entry, actor: 'x' });
  await sql(`UPDATE audit_entries SET actor = 'x', hash = $2 WHERE tenant_id = $1 AND seq = 4`, hash);
  expect((await admin.get('/v1/audit/verify')).error).toMatch(/^Entry 5 .* from entry 4 on/);
});

test('P4: a stored checkpoint that the key did not sign is not handed out', async () => {
  const { admin, sql } = await newChain();
  await sql(`UPDATE audit_checkpoints SET hash = repeat('1', 64) WHERE tenant_id = $1 AND seq = $2`, LENGTH);
  const error = expect.stringContaining(`checkpoint at entry ${LENGTH} is not signed`);
  expect(await admin.send('GET', '/v1/audit/checkpoint')).toMatchObject({ status: 409, body: { error } });
  expect(await admin.get('/v1/audit/verify')).toMatchObject({ intact: false, error });
});

test('the CLI names an entry that was inserted past the head', async () => {
  const chain = await newChain();
  await forge(chain, 9);
  expect(await runCli(['audit', 'verify', '-'], {}, await chain.admin.get('/v1/audit/export'))).toMatchObject(
    {
      code: 1,
      stdout: expect.stringContaining('Entry 9 was inserted'),
    },
  );
});

test("a chain that cannot be sealed holds up no other tenant's, and its list still opens", async () => {
  const [stuck, other] = [await newChain(), await newChain()];
  await stuck.sql('UPDATE audit_heads SET seq = 9223372036854775807 WHERE tenant_id = $1');
  try {
    await stuck.admin.withKey({});
    await until(() => new RegExp(`${stuck.admin.tenantId}.*audit entries not sealed`).test(stack.logs()));
    await other.admin.withKey({});
    await until(
      async () => (await other.sql('SELECT FROM audit_entries WHERE tenant_id = $1 AND seq = 7')).length,
    );
    expect((await stuck.admin.get('/v1/audit')).items).toHaveLength(LENGTH);
  } finally {
    await stuck.sql('UPDATE audit_heads SET seq = $2 WHERE tenant_id = $1', LENGTH);
  }
});

test('P4: the check names a head that no number can follow, and the chain goes on once it is restored', async () => {
  const chain = await newChain();
  const { admin, sql } = chain;
  await moveHead(String(2 ** 53))(chain);
  await forge(chain, '9007199254740993');
  await admin.withKey({});
  const error = expect.stringContaining("chain's head was changed");
  expect(await admin.get('/v1/audit/verify')).toMatchObject({
    intact: false,
    firstBadSeq: LENGTH + 1,
    error,
  });
  expect(await admin.send('GET', '/v1/audit/checkpoint')).toMatchObject({ status: 409, body: { error } });
  await sql('DELETE FROM audit_entries WHERE tenant_id = $1 AND seq > $2', LENGTH);
  await moveHead(String(LENGTH))(chain);
  expect(await admin.get('/v1/audit/verify')).toMatchObject({ intact: true, entries: LENGTH + 1 });
});

test('P4: an entry too long to index is refused, and one that is stored already is named and stops nothing', async () => {
  const { admin } = await newChain();
  const insert = `INSERT INTO audit_entries (tenant_id, actor, action, details)
    VALUES ('${admin.tenantId}', '${randomBytes(3000).toString('hex')}', 'forged', '{}')`;
  await expect(stack.sql(insert)).rejects.toThrow('audit_names_fit');
  const [{ check }] = await stack.sql(
    `SELECT pg_get_constraintdef(oid) AS check FROM pg_constraint WHERE conname = 'audit_names_fit'`,
  );
  await stack.sql(`DO $$ BEGIN
    ALTER TABLE audit_entries DROP CONSTRAINT audit_names_fit;
    ${insert};
    ALTER TABLE audit_entries ADD CONSTRAINT audit_names_fit ${check};
  END $$`);
  await admin.withKey({});
  const broken = { intact: false, firstBadSeq: LENGTH + 2, error: expect.stringContaining('was inserted') };
  expect(await admin.get('/v1/audit/checkpoint')).toMatchObject({ seq: LENGTH + 1 });
  expect(await admin.get('/v1/audit/verify')).toMatchObject(broken);
  const exported = await admin.get('/v1/audit/export');
  expect(await verifyChain(parseAuditLines(exported.split('\n')))).toMatchObject(broken);
  await stack.sql('DELETE FROM audit_entries WHERE tenant_id = $1 AND seq IS NULL', [admin.tenantId]);
});

test('P4: the CLI finds an untouched export intact when it holds U+2028, also with CRLF', async () => {
  const admin = await stack.tenant();
  await admin.withKey({ user: 'a\u2028b\u2029c' });
  const exported = await admin.get('/v1/audit/export');
  expect(exported).toContain('a\u2028b');
  expect(await runCli(['audit', 'verify', '-'], {}, exported.replaceAll('\n', '\r\n'))).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('Intact'),
  });
});
