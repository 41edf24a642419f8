import { Problem, type ProblemCode } from '#contracts';
import { article } from './article.js';
import { duckduckgo } from './duckduckgo.js';
import { feed } from './feed.js';
import type { Page } from './page.js';
import { records } from './records.js';

const READERS = { article, duckduckgo, feed, records };
export type Readers = typeof READERS;

export interface Job {
  reader: keyof Readers;
  page: Page;
  options: unknown;
}

/** A thrown `Problem` would lose its class between threads. */
export type Reading<Result> = { result: Result } | { code: ProblemCode; message: string };

export function read({ reader, page, options }: Job): Reading<unknown> {
  try {
    return { result: (READERS[reader] as (page: Page, options: unknown) => unknown)(page, options) };
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    return { code: error.code, message: error.message };
  }
}
