import { expect, test } from '@jest/globals';
import { searchTools } from './search.js';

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
])('%s ranks by exact name, name, hints and description', (query, names) => {
  expect(searchTools(tools, query).map(({ name }) => name)).toEqual(names);
});
