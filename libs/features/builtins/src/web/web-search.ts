import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import type { Runtime, ToolResult } from '#execution/calls';
import { Config, required } from '#platform/config';
import { withBoundedErrors, Problem } from '#shared/contracts';
import { toDestination, Gate, formatDestination, type GateInit } from '#platform/egress';
import { assertSecretMayReach, checkSecretHeader, secretMissing } from '#security/vault';
import { defineTool, type BuiltinCall, type ConfiguredToolFields } from '../builtin.js';
import { parseLocale, toBraveLanguage } from './locale.js';
import { PageFetcher, USER_AGENT } from './page-fetcher.js';
import { parseJsonPage } from './readers/json.js';
import type { SearchResult } from './readers/duckduckgo.js';
import type { FetchedPage } from './readers/page.js';

const BRAVE_KEY = 'BRAVE_API_KEY';
const MAX_SNIPPET_CHARS = 300;

const input = z.object({
  query: z.string().min(1).max(400).describe('What to search for.'),
  max_results: z.int().min(1).max(10).default(5).describe('How many results to give at most.'),
  lang: z
    .string()
    .regex(/^[A-Za-z]{2}(-[A-Za-z]{2})?$/)
    .optional()
    .describe('A language tag such as en or en-US, or region and language as in us-en.'),
});
type SearchCall = BuiltinCall<typeof input>;

const text = z.string().nullish();
const searxngSchema = z.object({
  results: z.array(z.object({ title: text, url: text, content: text })),
  unresponsive_engines: z.array(z.array(z.unknown())).default([]),
});
const braveSchema = z.object({
  type: z.literal('search'),
  web: z
    .object({ results: z.array(z.object({ title: text, url: z.string(), description: text })) })
    .nullish(),
});

const hostLabel = (url: string): string => formatDestination(toDestination(new URL(url)));

function parseReply<Reply>(page: FetchedPage, schema: z.ZodType<Reply>): Reply {
  const reply = withBoundedErrors(schema).safeParse(parseJsonPage(page));
  if (!reply.success)
    throw new Problem('upstream_failed', `${hostLabel(page.url)} did not answer with search results.`);
  return reply.data;
}

@Injectable()
export class WebSearchTool implements Runtime {
  static readonly tool = defineTool({
    name: 'web_search',
    description: 'Searches the web, and gives titles, addresses and snippets.',
    tier: 'MONITORED',
    readOnly: true,
    input,
  });

  static configure({ searchProvider, searxngUrl, braveUrl }: Config): ConfiguredToolFields {
    if (searchProvider === 'brave') return { secrets: [{ name: BRAVE_KEY, hosts: [hostLabel(braveUrl)] }] };
    return searchProvider === 'searxng' && !searxngUrl
      ? { unavailable: 'The operator must set SKILLYARD_SEARXNG_URL.' }
      : {};
  }

  constructor(
    private readonly config: Config,
    private readonly gate: Gate,
    private readonly pages: PageFetcher,
  ) {}

  async run(call: SearchCall): Promise<ToolResult> {
    const provider = this.config.searchProvider;
    const results = (await this[provider](call)).slice(0, call.args.max_results).map((result) => ({
      ...result,
      snippet: call.scrubber.excerpt(result.snippet, MAX_SNIPPET_CHARS).toWellFormed(),
    }));
    const lines = results.map(({ title, url, snippet }) => `- ${title}: ${url}\n  ${snippet}`.trim());
    return { output: lines.join('\n') || 'No results.', data: { provider, results } };
  }

  private async duckduckgo(call: SearchCall): Promise<SearchResult[]> {
    const { query: q, lang } = call.args;
    const body = new URLSearchParams({ q, kl: parseLocale(lang).kl }).toString();
    const headers = { 'content-type': 'application/x-www-form-urlencoded', 'user-agent': USER_AGENT };
    const page = await this.ask(call, new URL(this.config.duckduckgoUrl), { method: 'POST', body, headers });
    return this.pages.parse(call, 'duckduckgo', page, undefined);
  }

  private async searxng(call: SearchCall): Promise<SearchResult[]> {
    const { query: q, lang } = call.args;
    const { language } = parseLocale(lang);
    const url = new URL(required(this.config, 'searxngUrl'));
    url.pathname = url.pathname.replace(/\/(search)?$|$/, '/search');
    url.search = new URLSearchParams({
      q,
      format: 'json',
      ...(language && { language }),
    }).toString();
    // The operator configured this host, and a SearXNG host is usually private.
    const egress = { ...call.egress, privateHosts: [hostLabel(url.href)] };
    const page = await this.ask({ egress }, url, { headers: { 'user-agent': USER_AGENT } });
    const { results, unresponsive_engines: failures } = parseReply(page, searxngSchema);
    if (results.length === 0 && failures.length > 0)
      throw new Problem(
        'upstream_failed',
        `SearXNG's engines failed (${failures.map((failure) => failure.join(': ')).join('; ')}).`,
      );
    return results.flatMap(({ title, url, content }) =>
      url ? { title: title ?? '', url, snippet: content ?? '' } : [],
    );
  }

  private async brave(call: SearchCall): Promise<SearchResult[]> {
    const { query: q, max_results: count, lang } = call.args;
    const key = await call.secret(BRAVE_KEY);
    if (!key) throw secretMissing(BRAVE_KEY);
    const url = new URL(this.config.braveUrl);
    const language = toBraveLanguage(parseLocale(lang));
    url.search = new URLSearchParams({
      q,
      count: String(count),
      text_decorations: 'false',
      ...(language && { search_lang: language }),
    }).toString();
    const page = await this.ask(call, url, {
      headers: { accept: 'application/json' },
      addCredentials: (target, headers) => {
        assertSecretMayReach(key, toDestination(target));
        headers.set('x-subscription-token', checkSecretHeader(key.name, key.value));
      },
    });
    const { web } = parseReply(page, braveSchema);
    return (web?.results ?? []).map(({ title, url, description }) => ({
      title: title ?? '',
      url,
      snippet: description ?? '',
    }));
  }

  private async ask({ egress }: Pick<SearchCall, 'egress'>, url: URL, init: GateInit): Promise<FetchedPage> {
    const page = await this.pages.readResponse(await this.gate.fetch(url, init, egress));
    if (page.status < 400) return page;
    const hints = {
      duckduckgo: 'It may be blocking this server.',
      searxng: 'Check that its json format is on, and that its limiter lets this server through.',
      brave: `Check ${BRAVE_KEY} and its quota.`,
    };
    throw new Problem(
      'upstream_failed',
      `${url.host} answered HTTP ${page.status}. ${hints[this.config.searchProvider]}`,
    );
  }
}
