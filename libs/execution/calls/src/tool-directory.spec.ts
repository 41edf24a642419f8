import { expect, jest, test } from '@jest/globals';
import { ToolDirectory } from './tool-directory.js';

const tool = (name: string, more = {}): any => ({
  name,
  id: name,
  description: 'Gets',
  tier: 'SAFE',
  lane: 'in-process',
  binding: { runtime: 'http' },
  ...more,
});
const key = (tools: string[]): any => ({ tenantId: 't', maxTier: 'SAFE', user: null, tools });

function setUp(tools: any[]) {
  const evaluator = { listedTier: ({ tier }: any) => tier };
  const workers = jest.fn(() => [{ lanes: ['in-process'], tiers: ['SAFE'], missing: {} }]);
  const has = jest.fn((_: string, name: string) => name === 'SET');
  const parts = [
    { forTenant: () => ({ tools }) },
    { evaluator: () => evaluator },
    { forTenant: () => undefined },
    { workers },
    { has },
  ];
  return { directory: new ToolDirectory(...(parts as [any, any, any, any, any])), workers, has };
}

test('P5: keys share one search index, and each finds only what it may call', async () => {
  const describe = jest.fn(() => 'Tides');
  const counted = Object.defineProperty(tool('a'), 'description', { get: describe });
  const { directory } = setUp([counted, tool('b_tides'), tool('tides', { tier: 'PRIVILEGED' })]);
  const search = async (...globs: string[]) =>
    (await directory.tools(key(globs), 'tides')).map(({ name }) => name);
  expect(await search('*')).toEqual(['b_tides', 'a']);
  expect(await search('a', 'tides')).toEqual(['a']);
  expect(await search('other')).toEqual([]);
  expect(describe).toHaveBeenCalledTimes(1);
});

test('P5: a page reads the workers and each secret once, and copies only the tools that cannot run', async () => {
  const secrets = [{ name: 'SET' }];
  const tools = [
    tool('locked', { secrets: [...secrets, { name: 'UNSET' }], needsModel: true }),
    tool('thinks', { needsModel: true }),
    tool('boxed', { lane: 'sandbox' }),
    ...Array.from({ length: 1000 }, (_, n) => tool(`t${n}`, { secrets })),
  ];
  const { directory, workers, has } = setUp(tools);
  const { items } = await directory.page(key(['*']), { limit: 2000 });
  expect(items.slice(0, 3).map(({ unavailable }) => unavailable)).toEqual(
    ['UNSET', 'No model is set', 'No worker serves'].map((text) => expect.stringContaining(text)),
  );
  expect(items.filter((item, index) => item === tools[index])).toHaveLength(1000);
  expect([workers.mock.calls.length, has.mock.calls.length]).toEqual([1, 2]);
});
