import { expect, jest, test } from '@jest/globals';
import { MIB } from '#shared/contracts';
import { ParsedSkills } from './parsed-skills.js';

test('skills that overflow the cache are not read again while they are in use', async () => {
  const skill = {
    name: 'big',
    version: '1',
    format: 'feral',
    description: '',
    tools: [],
    secrets: [],
    warnings: [],
  };
  const skillJson = JSON.stringify(skill) + ' '.repeat(33 * MIB);
  const digests = ['a', 'b'];
  const queryInTenant = jest.fn(() =>
    Promise.resolve(digests.map((digest) => ({ digest, loaderVersion: Infinity, skillJson }))),
  );
  const skills = new ParsedSkills({ queryInTenant } as any, {} as any);
  const first = await skills.get('tenant', digests);
  const second = await skills.get('tenant', digests);
  expect([...first.values()]).toEqual([skill, skill]);
  for (const digest of digests) expect(second.get(digest)).toBe(first.get(digest));
  expect(queryInTenant).toHaveBeenCalledTimes(1);
});
