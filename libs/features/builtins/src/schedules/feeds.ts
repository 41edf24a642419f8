import { hash } from 'node:crypto';
import { z } from 'zod';
import type { SubscriptionCheckResult } from '#features/schedules';
import type { FetchingCall, PageFetcher } from '../web/page-fetcher.js';
import type { Feed } from '../web/readers/feed.js';

/** Well above the size of a feed, so that an item that drops out and returns is still known. */
const MAX_SEEN = 5000;

export const feedStateSchema = z.object({
  etag: z.string().optional(),
  lastModified: z.string().optional(),
  seen: z.array(z.string()),
});
export type FeedState = z.infer<typeof feedStateSchema>;
type Validators = Omit<FeedState, 'seen'>;

/** A feed that has not changed has no items. */
export async function readFeed(
  pages: PageFetcher,
  call: FetchingCall,
  url: string,
  { etag, lastModified }: Validators = {},
): Promise<Feed & Validators> {
  const page = await pages.get(call, url, {
    ...(etag && { 'if-none-match': etag }),
    ...(lastModified && { 'if-modified-since': lastModified }),
  });
  if (page.status === 304) return { title: '', items: [], etag, lastModified };
  return {
    ...(await pages.parse(call, 'feed', page, undefined)),
    etag: page.headers.etag,
    lastModified: page.headers['last-modified'],
  };
}

export function newItems(
  { seen }: FeedState,
  { items, etag, lastModified }: Feed & Validators,
): SubscriptionCheckResult<FeedState> {
  const known = new Set(seen);
  const current = new Map(items.map((item) => [hash('sha256', item.id, 'base64').slice(0, 16), item]));
  return {
    state: { etag, lastModified, seen: [...new Set([...current.keys(), ...seen])].slice(0, MAX_SEEN) },
    // Feeds put the newest first, and events go in the order that things happened.
    hits: [...current].flatMap(([digest, item]) => (known.has(digest) ? [] : { ...item })).reverse(),
  };
}
