import { expect, test } from '@jest/globals';
import { nearestNames, searchTools } from './search.js';

const tools: any[] = [
  { name: 'archive', description: 'Keeps old MAIL, mail and more mail' },
  { name: 'post', description: 'Sends', source: { skill: { categories: ['mail'] } } },
  { name: 'mail__send', description: 'Sends' },
  { name: 'mail', description: 'İİİİ' },
  { name: 'other', description: 'Counts' },
];

test.each([
  ['mail', ['mail', 'mail__send', 'post', 'archive']],
  ['sends mail', ['mail__send', 'mail', 'post', 'archive']],
  ['COUNT', ['other']],
  ['sendssends', []],
])('%s ranks by exact name, name, hints and description', async (query, names) => {
  expect((await searchTools('t', tools, query)).map(({ name }) => name)).toEqual(names);
});

test("P5: a skill's hints are indexed once, and count for each of its tools", async () => {
  const source = { skill: { triggerPhrases: [`${'a'.repeat(500_000)} tides`] } };
  const many: any[] = Array.from({ length: 12_000 }, (_, n) => ({
    name: `t${n}`,
    description: 'Gets',
    source,
  }));
  const found = await searchTools('t', [...tools, ...many], 'tides t11999');
  expect([found.length, found[0]!.name]).toEqual([12_000, 't11999']);
});

test('a misspelt name is found at the end of a large catalog', () => {
  const long = Array.from({ length: 25_000 }, (_, n) => `${'x'.repeat(190)}${n}`);
  const all: any[] = [...long, 'weather'].map((name) => ({ name, id: name }));
  expect(nearestNames(all, 'wether')[0]).toBe('weather');
});

test.each(['mail', 'sends mail', 'count'])(
  '%s ranks any part of a catalog as it ranks that part alone',
  async (query) => {
    for (let mask = 0; mask < 2 ** tools.length; mask++) {
      const part = tools.filter((_, index) => mask & (1 << index)).map((tool) => ({ ...tool, tier: 'SAFE' }));
      expect(await searchTools('t', tools, query, part)).toEqual(await searchTools('t', part, query));
    }
  },
);
