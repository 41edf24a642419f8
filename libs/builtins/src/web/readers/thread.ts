import { Problem, type ProblemCode } from '#contracts';
import { article } from './article.js';
import { duckduckgo } from './duckduckgo.js';
import { feed } from './feed.js';
import { message } from './message.js';
import { records } from './records.js';

const READERS = { article, duckduckgo, feed, message, records };
export type Readers = typeof READERS;

export interface Job {
  reader: keyof Readers;
  page: unknown;
  options: unknown;
}

/** A thrown `Problem` would lose its class between threads. */
export type Reading<Result> = { result: Result } | { code: ProblemCode; message: string };

export async function read({ reader, page, options }: Job): Promise<Reading<unknown>> {
  try {
    return { result: await (READERS[reader] as (page: unknown, options: unknown) => unknown)(page, options) };
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    return { code: error.code, message: error.message };
  }
}
