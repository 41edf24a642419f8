import { hash } from 'node:crypto';
import { expect, test } from '@jest/globals';
import { feed } from '../web/readers/feed.js';
import { feedStateSchema, newItems, type FeedState } from './feeds.js';

/** The titles that each check reports. An item is written `title@link`. */
function check(stored: FeedState, ...versions: string[][]) {
  let state = stored;
  return versions.map((items) => {
    const xml = items.map((item) => `<item><title>${item.replace('@', '</title><link>/')}</link></item>`);
    const bytes = Buffer.from(`<rss version="2.0"><channel><title>t</title>${xml.join('')}</channel></rss>`);
    const result = newItems(
      state,
      feed({ url: 'https://a.test/', status: 200, headers: {}, bytes, truncated: false }),
    );
    state = feedStateSchema.parse(result.state);
    return result.hits.map(({ title }) => title);
  });
}

test('P8: items that share a link are each reported once', () => {
  const both = ['v2@log', 'v1@log'];
  expect(check({ seen: [] }, ['v1@log'], both, both, ['v3@log'])).toEqual([['v1'], ['v2'], [], ['v3']]);
});

test('an edited item with a link of its own is not reported again', () => {
  expect(check({ seen: [] }, ['b@2', 'a@1'], ['B@2', 'a@1'])).toEqual([['a', 'b'], []]);
});

test('a stored state that holds only links repeats nothing, even after a check with no items', () => {
  const seen = ['/log', '/1'].map((link) => hash('sha256', link, 'base64').slice(0, 16));
  const old = ['v2@log', 'v1@log', 'a@1'];
  expect(check({ seen }, [], ['b@2', ...old], ['v3@log', ...old])).toEqual([[], ['b'], ['v3']]);
});
