import { expect, test } from '@jest/globals';
import { feed } from './feed.js';
import { records } from './html-extraction.js';

const page = (text: string) => ({
  url: 'https://a.test/',
  status: 200,
  headers: {},
  bytes: Buffer.from(text),
  truncated: false,
});

test("a page's JSON-LD keeps its long integers", () => {
  const html = '<script type="application/ld+json">{"sku": 1234567890123456789}</script>';
  expect(records(page(html), { extract: 'json_ld', limit: 1 }).items).toEqual([
    { sku: '1234567890123456789' },
  ]);
});

test("a JSON feed's items with long numeric ids stay apart", () => {
  const json = `{"version": "https://jsonfeed.org/version/1.1", "title": "t", "items": [
    {"id": 1234567890123456789, "title": "a"}, {"id": 1234567890123456788, "title": "b"}]}`;
  expect(feed(page(json)).items.map(({ id }) => id)).toEqual(['1234567890123456789', '1234567890123456788']);
});
