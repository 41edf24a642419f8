import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import type { Api } from '../support/api.js';
import { newDatabase, query, Stack, uniqueName } from '../support/stack.js';
import { until } from '../support/until.js';

const texts = ({ data }: any) => data.memories.map(({ text }: any) => text);
const graphClient =
  (api: Api) =>
  (action: string, args: object, options = {}) =>
    api.call('knowledge_graph', { action, ...args }, options);

test('memory ranks by words and recency, forgives typos, forgets, and keeps users and tenants apart', async () => {
  const stack = Stack.shared();
  const admin = await stack.tenant();
  const ada = await admin.withKey({ user: 'ada' });
  const store = async (text: string, kind?: string) =>
    (await ada.call('memory', { action: 'store', text, kind })).data.id;
  const search = async (query: string, more = {}) =>
    texts(await ada.call('memory', { action: 'search', query, ...more }));
  const favourite = await store('Her favourite restaurant is in Zürich');
  await store('Meeting about budgets in May', 'episodic');
  const old = await store('Meeting about budgets in March', 'episodic');
  await store('A restaurant\u0000 closed');
  await stack.sql(`UPDATE memories SET created_at = now() - interval '1 year' WHERE id = $1`, [old]);

  expect(await search('the budget meetings')).toEqual([
    'Meeting about budgets in May',
    'Meeting about budgets in March',
  ]);
  expect((await search('budget in march?'))[0]).toContain('March');
  expect(await search('favorite resturant')).toEqual([
    'Her favourite restaurant is in Zürich',
    'A restaurant closed',
  ]);
  expect(await search('meetnig', { kind: 'semantic' })).toEqual([]);
  expect(await search('meetnig')).toHaveLength(2);
  expect(await search(`' & | ! \\ \u0000 zebra`)).toEqual([]);
  expect(await search('', { max_results: 1 })).toEqual(['A restaurant closed']);
  expect(texts(await ada.call('memory_search', { query: 'ZÜRICH' }))).toHaveLength(1);

  for (const [api, user] of [
    [admin, 'bob'],
    [admin, undefined],
    [await stack.tenant(), 'ada'],
  ] as const) {
    expect(texts(await api.call('memory_search', { query: 'restaurant' }, { user }))).toEqual([]);
    expect((await api.call('memory', { action: 'forget', id: favourite }, { user })).error.code).toBe(
      'not_found',
    );
  }
  await ada.call('memory', { action: 'forget', id: favourite });
  expect(await search('Zürich')).toEqual([]);
  await store('Saw The Who live');
  await store('The dog who barks');
  expect(await search('the who')).toEqual(['Saw The Who live']);
  expect(await search('the dog')).toEqual(['The dog who barks']);
  expect(await search('?!')).toEqual([]);
});

test('knowledge_graph finds neighbours and bounded paths through cycles', async () => {
  const graph = graphClient(await Stack.shared().tenant());
  for (const [source, relation, target] of [
    'Ann knows Bo',
    'Bo knows Cy',
    'Cy knows ann',
    'Cy works_at Acme',
    'Acme owns Acme',
  ].map((line) => line.split(' ')))
    await graph('add_relation', { source, relation, target });
  await graph('add_entity', { name: 'Acme', type: 'Company', properties: { size: 3 } });
  await graph('add_entity', { name: 'Acme', properties: { city: 'Ely' } });

  expect((await graph('query', { name: 'ac', type: 'company' })).output).toBe(
    'Acme (company) {"size":3,"city":"Ely"}',
  );
  expect((await graph('query', { relation: 'works_at' })).output).toBe('Cy -works_at-> Acme');
  expect((await graph('query', { name: 'ann', relation: 'knows' })).output).toBe(
    'Ann -knows-> Bo\nCy -knows-> Ann',
  );
  expect((await graph('neighbours', { name: 'ANN' })).output).toBe('Ann -knows-> Bo\nCy -knows-> Ann');
  expect((await graph('neighbours', { name: 'Ann', depth: 6 })).data.relations).toHaveLength(5);
  const path = async (more = {}) => (await graph('path', { source: 'Ann', target: 'Acme', ...more })).output;
  expect(await path()).toBe('Cy -knows-> Ann\nCy -works_at-> Acme');
  expect(await path({ direction: 'out' })).toBe('Ann -knows-> Bo\nBo -knows-> Cy\nCy -works_at-> Acme');
  expect(await path({ direction: 'out', depth: 2 })).toContain('No path');
  expect((await graph('neighbours', { name: 'Ann' }, { user: 'bob' })).error.code).toBe('not_found');
  await graph('delete_entity', { name: 'cy' });
  expect(await path()).toContain('No path');
});

describe('with 100,000 entries, in a database whose owner is no superuser', () => {
  const ROWS = 100_000;
  let stack: Stack;
  let superuser: string;
  beforeAll(async () => {
    const [owner, database] = [uniqueName('owner'), uniqueName('db')];
    superuser = await newDatabase(database);
    await query(
      superuser,
      `CREATE ROLE ${owner} LOGIN CREATEROLE IN ROLE skillyard_tenant, skillyard_system; ALTER DATABASE ${database} OWNER TO ${owner}`,
    );
    stack = await Stack.start({
      SKILLYARD_DATABASE_URL: superuser.replace('//skillyard@', `//${owner}@`),
      SKILLYARD_WORKER_LANES: 'in-process',
    });
  });
  afterAll(() => stack.stop());

  test('searches and walks read a few rows through indexes, and a full tenant can add no more', async () => {
    const api = await stack.tenant();
    const series = `'${api.tenantId}', '' FROM generate_series(1, ${ROWS}) n`;
    await query(
      superuser,
      `SET session_replication_role = replica;
       INSERT INTO memories (id, kind, text, tenant_id, end_user)
         SELECT gen_random_uuid(), 'semantic', CASE n WHEN 7 THEN 'The lighthouse keeper' ELSE 'note ' || n END, ${series};
       INSERT INTO entities (key, name, tenant_id, end_user) SELECT 'n' || n, 'n' || n, ${series};
       INSERT INTO relations (source, relation, target, tenant_id, end_user) SELECT 'n' || n, 'next', 'n' || n % ${ROWS} + 1, ${series};
       ANALYZE memories, entities, relations`,
    );
    for (const word of ['lighthouses', 'lihgthouse'])
      expect(texts(await api.call('memory_search', { query: word }))).toEqual(['The lighthouse keeper']);
    const graph = graphClient(api);
    expect((await graph('path', { source: 'n99998', target: 'n3' })).data.relations).toHaveLength(5);
    expect(
      (await graph('neighbours', { name: 'n500', depth: 2, relation: 'next' })).data.relations,
    ).toHaveLength(4);
    expect((await graph('query', { name: 'n5000' })).data.entities).toHaveLength(11);
    expect((await graph('query', { target: 'n77' })).output).toBe('n76 -next-> n77');

    // A connection reports its statistics when it closes.
    await stack.workers[0]!.stop();
    const used = `SELECT FROM pg_stat_user_indexes WHERE idx_scan > 0 AND indexrelname IN ('memories_by_word', 'memories_by_trigram', 'relations_by_target')`;
    await until(async () => (await query(superuser, used)).length === 3, 10_000);
    const [{ read }] = await query(
      superuser,
      `SELECT sum(seq_tup_read + idx_tup_fetch)::int AS read FROM pg_stat_user_tables WHERE relname IN ('memories', 'entities', 'relations')`,
    );
    expect(read).toBeLessThan(500);

    await stack.addWorker({ SKILLYARD_MAX_MEMORIES: String(ROWS) });
    const store = (owner: Api) => owner.call('memory', { action: 'store', text: 'One more' });
    for (const call of [
      await store(api),
      await graph('add_entity', { name: 'new' }),
      await graph('add_relation', { source: 'n1', relation: 'new', target: 'n2' }),
    ])
      expect(call.error.message).toContain(`may have ${ROWS}`);
    expect((await store(await stack.tenant())).status).toBe('succeeded');
  });
});
