import { Injectable } from '@nestjs/common';
import type { RunningCall } from '#execution/calls';
import { Config, VERSION } from '#platform/config';
import { Problem } from '#shared/contracts';
import { Gate, readBody } from '#platform/egress';
import { OverrunError, runInThread, type ThreadJob } from '#platform/process';
import type { FetchedPage } from './readers/page.js';
import type { Readers, ReadRequest } from './readers/read-job.js';

const READ: ThreadJob<ReadRequest, unknown> = {
  module: 'dist/libs/features/builtins/src/web/readers/read-job.js',
  name: 'read',
  timeoutMs: 10_000,
};

type ResultOf<Name extends keyof Readers> = Awaited<ReturnType<Readers[Name]>>;

export type FetchingCall = Pick<RunningCall, 'tenant' | 'egress' | 'signal'>;

export const USER_AGENT = `Mozilla/5.0 (compatible; Skillyard/${VERSION})`;

/** Models often leave the scheme out. */
export const withScheme = (url: string): string =>
  /^[a-z][\w+.-]*:(?!\d)/i.test(url.trim()) ? url.trim() : `https://${url.trim()}`;

export const describeTruncation = ({ truncated }: FetchedPage): string =>
  truncated ? '\n[Only the start of this very large page was read.]' : '';

/** Fetches documents and parses them on threads, where a huge or deeply nested document can be stopped. */
@Injectable()
export class PageFetcher {
  constructor(
    private readonly config: Config,
    private readonly gate: Gate,
  ) {}

  /** A status from 400 up is a failure. */
  async get(
    { egress }: FetchingCall,
    url: string,
    headers: Record<string, string> = {},
  ): Promise<FetchedPage> {
    const page = await this.readResponse(
      await this.gate.fetch(withScheme(url), { headers: { 'user-agent': USER_AGENT, ...headers } }, egress),
    );
    if (page.status >= 400)
      throw new Problem('upstream_failed', `${new URL(page.url).host} answered HTTP ${page.status}.`);
    return page;
  }

  async readResponse(response: Response): Promise<FetchedPage> {
    const { url, status, headers } = response;
    return {
      url,
      status,
      headers: Object.fromEntries(headers),
      ...(await readBody(response, this.config.maxPageBytes)),
    };
  }

  async parse<Name extends keyof Readers>(
    { tenant, signal }: FetchingCall,
    reader: Name,
    page: Parameters<Readers[Name]>[0],
    options: Parameters<Readers[Name]>[1],
  ): Promise<ResultOf<Name>> {
    try {
      return (await runInThread(READ, tenant.id, { reader, page, options }, signal)) as ResultOf<Name>;
    } catch (error) {
      if (!(error instanceof OverrunError)) throw error;
      throw new Problem('too_large', 'The document is too large or too deeply nested to read.');
    }
  }
}
