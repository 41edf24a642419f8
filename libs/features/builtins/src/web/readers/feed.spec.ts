import { expect, test } from '@jest/globals';
import { feed } from './feed.js';

test('P8: a feed that was cut between two items is refused', () => {
  const bytes = Buffer.from('<rss version="2.0"><channel><title>t</title><item><title>a</title></item>');
  expect(() => feed({ url: 'https://a.test/', status: 200, headers: {}, bytes, truncated: true })).toThrow(
    'too large',
  );
});
