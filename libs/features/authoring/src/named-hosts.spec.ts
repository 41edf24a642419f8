import { expect, test } from '@jest/globals';
import { limitToNamedHosts } from './named-hosts.js';

function limit(secrets: object[]) {
  const version: any = {
    digest: 'd',
    files: new Map(),
    skill: { name: 's', tools: [], warnings: [], secrets },
  };
  return limitToNamedHosts(version, version).skill;
}

test('P5: a confined skill has at most 1,000 hosts, and is told so', () => {
  const skill = limit(
    Array.from({ length: 11 }, (_, s) => ({
      name: `S${s}`,
      hosts: Array.from({ length: 100 }, (_, h) => `${s}.${h}.example`),
    })),
  );
  expect(skill.onlyHosts).toHaveLength(1000);
  expect(skill.warnings).toEqual([expect.stringContaining('names 1100 hosts')]);
});

test("P5: a confined skill keeps each secret's first declaration, and has at most 100", () => {
  const [first, second] = [
    { name: 'A', hosts: ['a.example'] },
    { name: 'A', hosts: ['b.example'] },
  ];
  expect(limit([first, second]).secrets).toEqual([first]);
  expect(() => limit(Array.from({ length: 101 }, (_, n) => ({ name: `S${n}`, hosts: [] })))).toThrow(
    'more than 100 secrets',
  );
});
