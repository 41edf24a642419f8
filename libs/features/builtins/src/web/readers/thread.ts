import { article } from './article.js';
import { duckduckgo } from './duckduckgo.js';
import { feed } from './feed.js';
import { jsonNumber } from './json.js';
import { message } from './message.js';
import { records } from './records.js';

const READERS = { article, duckduckgo, feed, jsonNumber, message, records };
export type Readers = typeof READERS;

export interface ReadRequest {
  reader: keyof Readers;
  page: unknown;
  options: unknown;
}

export function read({ reader, page, options }: ReadRequest): unknown {
  return (READERS[reader] as (page: unknown, options: unknown) => unknown)(page, options);
}
