import { expect, test } from '@jest/globals';
import type { Rights } from './principal.js';
import { narrowRights } from './rights.js';

test("P5: a maker's globs are read once, however many a new key has", () => {
  const tools = Array.from({ length: 100 }, (_, index) => `skill${index}__*`);
  let reads = 0;
  const counted = Object.defineProperty([...tools], 0, { get: () => (reads++, tools[0]) });
  const maker = { maxTier: 'SAFE', tools: counted, user: null, expiresAt: null } as Rights;
  const key = { name: 'new', role: 'agent' } as const;
  expect(narrowRights(maker, { ...key, tools }).tools).toEqual(tools);
  expect(reads).toBe(1);
  expect(() => narrowRights(maker, { ...key, tools: ['skill*'] })).toThrow('more tools');
});
