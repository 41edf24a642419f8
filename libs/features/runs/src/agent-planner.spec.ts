import { setImmediate as nextIteration } from 'node:timers/promises';
import { expect, jest, test } from '@jest/globals';
import { ToolDirectory } from '#execution/calls';
import { AgentPlanner } from './agent-planner.js';

test('P5: four runs at a time choose the best tools that they may use, from one search index', async () => {
  const names = Array.from({ length: 200 }, (_, n) => `t${100 + n}`);
  const tools: any[] = ['artifact', ...names, 'tides', 'unwanted'].map((name) => ({
    name,
    id: name,
    description: name >= 't297' ? 'Tides' : 'Gets',
    tier: name === 'tides' ? 'PRIVILEGED' : 'SAFE',
    unavailable: name === 't298' ? 'It is off.' : undefined,
    inputSchema: { type: 'object' },
    lane: 'in-process',
    binding: { runtime: 'http' },
  }));
  const describe = jest.fn(() => 'Tides');
  Object.defineProperty(tools.at(-1), 'description', { get: describe });
  const evaluator = { listedTier: ({ tier }: any) => tier };
  const served = Promise.withResolvers<object[]>();
  const workers = jest.fn(() => served.promise);
  const models: any = { complete: () => ({ text: 'Done', toolCalls: [] }) };
  const catalog: any = { forTenant: () => ({ tools, find: () => tools[0] }) };
  const directory = new ToolDirectory(
    catalog,
    { evaluator: () => evaluator } as any,
    models,
    { workers } as any,
    {} as any,
  );
  const engine: any = { advance: (...args: any[]) => args[3]([]) };
  const planner = new AgentPlanner(engine, directory, models, { loadImages: () => new Map() } as any);

  const call: any = { tenant: { id: 't' }, signal: new AbortController().signal };
  const key: any = { tenantId: 't', maxTier: 'SAFE', user: null, tools: ['t*', 'unwanted'] };
  const task: any = { prompt: 'tides', tools: ['t*'], maxSteps: 1, maxTokens: 100, maxSeconds: 60 };
  const runs = Array.from({ length: 6 }, (): any => planner.run(call, key, task));
  while (workers.mock.calls.length < 4) await nextIteration();
  await nextIteration();
  expect(workers).toHaveBeenCalledTimes(4);
  served.resolve([{ lanes: ['in-process'], tiers: ['SAFE'], missing: {} }]);
  for (const step of await Promise.all(runs))
    expect(step.tools.map(({ name }: any) => name)).toEqual([
      't297',
      't299',
      ...names.slice(0, 125),
      'artifact',
    ]);
  expect(describe).toHaveBeenCalledTimes(1);
});
