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
  /** Without it, `seen` holds ids alone, and an unknown variant may be an old item. */
  hasVariants: z.boolean().optional(),
});
export type FeedState = z.infer<typeof feedStateSchema>;
type Validators = Pick<FeedState, 'etag' | 'lastModified'>;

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

const digest = (text: string): string => hash('sha256', text, 'base64').slice(0, 16);

export function newItems(
  { seen, hasVariants = false }: FeedState,
  { items, etag, lastModified }: Feed & Validators,
): SubscriptionCheckResult<FeedState> {
  const known = new Set(seen);
  const current = new Map(
    items.map(({ variant, ...item }) => [digest(variant ? `${item.id} ${variant}` : item.id), item]),
  );
  const counts = new Map<string, number>();
  for (const { id } of current.values()) counts.set(id, (counts.get(id) ?? 0) + 1);
  // Under a link that one item of several has to itself, another title or date is an edit.
  const mayBeShared = (id: string): boolean => current.size === 1 || counts.get(id) !== 1;
  const isNew = (key: string, id: string): boolean =>
    !known.has(digest(id)) || (hasVariants && mayBeShared(id) && !known.has(key));
  const keys = [...current].flatMap(([key, { id }]) => [key, digest(id)]);
  return {
    state: {
      etag,
      lastModified,
      seen: [...new Set([...keys, ...seen])].slice(0, MAX_SEEN),
      hasVariants: hasVariants || items.length > 0,
    },
    // Feeds put the newest first, and events go in the order that things happened.
    hits: [...current].flatMap(([key, item]) => (isNew(key, item.id) ? item : [])).reverse(),
  };
}
