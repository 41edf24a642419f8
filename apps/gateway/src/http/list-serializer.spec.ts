import { expect, test } from '@jest/globals';
import {
  agentPageSchema,
  callSchema,
  runSchema,
  submissionsSchema,
  turnSchema,
  replayWithWarningsSchema,
} from '#shared/contracts';
import { hasList, serializePaced } from './list-serializer.js';

test('pages and runs are paced, and a call is not', () => {
  expect([agentPageSchema, runSchema, submissionsSchema, callSchema].map(hasList)).toEqual([
    true,
    true,
    true,
    false,
  ]);
});

test.each<any>([
  {},
  [[]],
  [[{ a: 1 }, undefined, 'b']],
  { items: [], nextCursor: null },
  {
    gone: undefined,
    items: [{ at: new Date(0), gone: undefined }, undefined, 'é\u0001\ud800"', [1, [2]]],
    'to"tal': 4,
  },
])('%j is serialized as JSON.stringify would', async (reply) => {
  expect((await serializePaced('tenant', reply)).toString()).toBe(JSON.stringify(reply));
});

test("a turn and a policy's replay are paced", () => {
  expect([turnSchema, replayWithWarningsSchema].map(hasList)).toEqual([true, true]);
});
