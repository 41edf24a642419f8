import { expect, test } from '@jest/globals';
import { z } from 'zod';
import { httpUrlSchema } from './connectors.js';
import { parseUrl } from './urls.js';

const host = '漢'.repeat(1100);

test.each([
  `https://${host}/`,
  ` HT\tTPS:\\\\user@${host}`,
  `http:${host}`,
  `/\n/${host}`,
  `file://${host}@a`,
  `https://${encodeURIComponent(host)}`,
])('an over-long host is not parsed (%#)', (url) => {
  expect(parseUrl(url, 'https://a.test')).toBeNull();
  expect(httpUrlSchema.safeParse(url).error?.issues).toMatchObject([
    { message: 'must have a host of at most 1024 characters' },
  ]);
});

test.each([`https://a.test/${host}`, `https://a.test?${host}`, `https://u:${host}@a.test`, host])(
  'any other part of an address may be long (%#)',
  (url) => expect(parseUrl(url, 'https://a.test')?.host).toBe('a.test'),
);

test('the schema still checks the scheme, and is described as an address', () => {
  expect(httpUrlSchema.safeParse('https://漢.test').success).toBe(true);
  expect(httpUrlSchema.safeParse('ftp://a.test').success).toBe(false);
  expect(z.toJSONSchema(httpUrlSchema)).toMatchObject({ type: 'string', format: 'uri' });
});
