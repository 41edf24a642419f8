import { expect, test } from '@jest/globals';
import { findUnusableSecrets } from './unusable-secrets.js';

const hosts = (count: number) => Array.from({ length: count }, (_, index) => `h${index}.test`);

test.each<[string, string[], number]>([
  ['other hosts', hosts(100), 1],
  ['too many hosts to compare', hosts(101), 0],
  ['a bound host', ['other.test', 'api.bound.test'], 0],
  ['a wildcard over a bound host', ['*.bound.test'], 0],
])('a secret that is declared for %s', async (_, declared, unusable) => {
  const skill: any = { tools: [], secrets: [{ name: 'KEY', hosts: declared }] };
  const vault: any = { summarize: () => [[{ name: 'KEY', hosts: ['api.bound.test'] }]] };
  expect((await findUnusableSecrets(vault, 't', [skill], new Set(['KEY']))).size).toBe(unusable);
});
