import { isLargerThan, MIB, Problem } from '#shared/contracts';
import { article } from './article.js';
import { duckduckgo } from './duckduckgo.js';
import { feed } from './feed.js';
import { jsonNumber } from './json.js';
import { message } from './email.js';
import { records } from './html-extraction.js';

const MAX_RESULT_CHARS = 16 * MIB;

/** A small page can repeat a text many times over, and the event loop would have to copy each repeat. */
function requireWithinLimit<Result>(result: Result, page: ReadRequest['page']): Result {
  const maxChars = Math.max(MAX_RESULT_CHARS, 2 * page.bytes.length);
  if (isLargerThan(result, maxChars))
    throw new Problem(
      'too_large',
      `What was read from the document is over the limit of ${maxChars} characters.`,
    );
  return result;
}

/** Each item as JSON text, since the event loop would build a copy of many small values in one step. */
function recordsAsJson(
  ...[page, wanted]: Parameters<typeof records>
): Omit<ReturnType<typeof records>, 'items'> & { items: string[] } {
  const found = requireWithinLimit(records(page, wanted), page);
  return { ...found, items: found.items.map((item) => JSON.stringify(item)) };
}

const READERS = { article, duckduckgo, feed, jsonNumber, message, records: recordsAsJson };
export type Readers = typeof READERS;

export interface ReadRequest {
  reader: keyof Readers;
  page: { bytes: Uint8Array };
  options: unknown;
}

export async function read({ reader, page, options }: ReadRequest): Promise<unknown> {
  const result = await (READERS[reader] as (page: unknown, options: unknown) => unknown)(page, options);
  return requireWithinLimit(result, page);
}
