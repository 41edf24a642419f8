import { expect, jest, test } from '@jest/globals';
import { KnowledgeGraphTool } from './knowledge-graph.js';

const entities = [
  { name: 'Ann "A"', type: 'person', properties: { pets: [{}] } },
  { name: 'Bo', type: null, properties: {} },
];
const json = JSON.stringify({ entities });
const output = 'Ann "A" (person) {"pets":[{}]}\nBo';

async function query(maxDataBytes: number) {
  const rows = entities.map((entity) => ({ ...entity, properties: JSON.stringify(entity.properties) }));
  const reserveMemory = jest.fn();
  const call: any = {
    tenant: { id: 't' },
    user: null,
    args: { action: 'query' },
    maxDataBytes,
    reserveMemory,
  };
  const result = await new KnowledgeGraphTool({ entities: () => rows } as any).run(call);
  return [result, reserveMemory.mock.calls];
}

test("P5: a query's data counts towards the tenant's parsed replies", async () => {
  expect(await query(json.length)).toEqual([{ output, data: { entities }, truncated: false }, [[json]]]);
});

test("P5: a query's data stays text when it is too large to keep with the call", async () => {
  expect(await query(json.length - 1)).toEqual([{ output, dataJson: json, truncated: false }, []]);
});
