import { expect, test } from '@jest/globals';
import { z } from 'zod';
import { withBoundedErrors } from './validation-issue-limit.js';
import { policyDraftSchema } from './policy.js';
import { runRequestSchema } from './runs.js';

const many = <Item>(item: Item, length = 1000) => Array.from({ length }, () => item);
const byKey = (value: unknown) => Object.fromEntries(many(value).map((item, index) => [`k${index}`, item]));
const badList = many('!', 100);

test.each<[string, z.ZodType, unknown]>([
  ['items of the wrong type', runRequestSchema, { prompt: 'x', tools: many(0) }],
  [
    'nested items of the wrong format',
    policyDraftSchema,
    { rules: many({ tool: 'a', hosts: badList, tcp: badList, secrets: badList }, 5) },
  ],
  ['unknown keys', z.array(z.strictObject({})), many({ a: 1 })],
  ["a record's values", z.record(z.string(), z.string()).default({}), byKey(0)],
  ["a record's keys", z.record(z.string().max(1), z.string()), byKey('')],
])('%s give the first issues, and no more than a few hundred', (_, schema, value) => {
  const issues = withBoundedErrors(schema).safeParse(value).error?.issues ?? [];
  expect(issues.length).toBeLessThanOrEqual(300);
  expect(issues.slice(0, 20)).toEqual(schema.safeParse(value).error?.issues.slice(0, 20));
});

test("a union's branch stops too, and the next branch is still checked whole", () => {
  let checked = 0;
  const schema = withBoundedErrors(z.union([z.array(z.custom(() => ++checked < 0)), z.array(z.number())]));
  expect(schema.parse(many(0))).toEqual(many(0));
  expect(checked).toBe(100);
  expect(schema.safeParse([...many(0), 'last']).success).toBe(false);
});

test('no refinement reads the items that were not checked', () => {
  const names = z.array(z.string().min(1)).refine((all) => all.every((name) => name.trim() === name));
  expect(withBoundedErrors(names).safeParse([...many(''), null]).error?.issues).toHaveLength(100);
});

test('a good value parses as it does without the limit, also after a bad one', () => {
  const schema = withBoundedErrors(policyDraftSchema);
  const policy = { version: 3, rules: many({ tool: 'a', hosts: many('example.com', 3) }, 200) };
  expect(schema.safeParse({ rules: many(0, 200) }).success).toBe(false);
  expect(schema.parse(policy)).toEqual(policyDraftSchema.parse(policy));
  expect(schema.parse(policy).tiers).not.toBe(schema.parse(policy).tiers);
});

test.each([z.string().max(5), z.array(z.string()).min(1)])(
  'an object with an odd length is refused, and does not throw',
  (schema) => {
    const { error } = withBoundedErrors(z.object({ a: schema })).safeParse({
      a: { length: { toString: null } },
    });
    expect(error?.issues[0]).toMatchObject({ code: 'invalid_type', path: ['a'] });
  },
);
