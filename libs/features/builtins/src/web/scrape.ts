import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import type { Runtime, ToolResult } from '#execution/calls';
import { markTruncated } from '#shared/contracts';
import { isEmpty } from '../arguments.js';
import { defineTool, type BuiltinCall } from '../builtin.js';
import { toData } from '../json-data.js';
import { readPageSettings } from './excerpt.js';
import { describeTruncation, PageFetcher } from './page-fetcher.js';

const DEFAULT_RESULTS = 15;
const MAX_RESULTS = 500;

const selectorSchema = z.string().max(1000);

const input = z.object({
  url: z.string().min(1).max(8000).describe('The address. https:// is added if it has no scheme.'),
  extract: z
    .enum(['records', 'tables', 'links', 'json_ld'])
    .optional()
    .describe('Default: records if there is a selector or fields, else links.'),
  selector: selectorSchema
    .optional()
    .describe('A CSS selector. Each match is a record; for the other kinds it is where to look.'),
  fields: z
    .record(z.string(), selectorSchema)
    .optional()
    .describe(
      'Names and selectors within a record, with @ for an attribute: {"title": "h2", "link": "a@href"}.',
    ),
  keyword: z.string().max(200).optional().describe('Keep only the items that hold this text.'),
  max_results: z
    .int()
    .min(1)
    .max(MAX_RESULTS)
    .optional()
    .describe(`How many items to give at most. Default: ${DEFAULT_RESULTS}.`),
});
type Args = z.output<typeof input>;

const COMMON_ARGUMENTS = ['url', 'extract', 'selector', 'keyword', 'max_results'] as const;

const chooseExtract = ({ extract, selector, fields }: Args): NonNullable<Args['extract']> =>
  extract ?? (selector || !isEmpty(fields) ? 'records' : 'links');

@Injectable()
export class ScrapeTool implements Runtime {
  static readonly tool = defineTool({
    name: 'scrape',
    description:
      'Extracts structured data from a web page: records by CSS selectors, tables, links or JSON-LD.',
    tier: 'MONITORED',
    readOnly: true,
    input,
    usedArguments: (args) =>
      chooseExtract(args) === 'records' ? [...COMMON_ARGUMENTS, 'fields'] : COMMON_ARGUMENTS,
  });
  static readonly configure = readPageSettings;

  constructor(private readonly pages: PageFetcher) {}

  async run(call: BuiltinCall<typeof input>): Promise<ToolResult> {
    const { url, keyword, max_results: limit = DEFAULT_RESULTS } = call.args;
    const selector = call.args.selector || undefined;
    const fields = isEmpty(call.args.fields) ? undefined : call.args.fields;
    const extract = chooseExtract(call.args);
    const page = await this.pages.get(call, url);
    const { items, total, hasCutTable } = await this.pages.parse(call, 'records', page, {
      extract,
      selector,
      fields,
      keyword,
      limit,
    });
    const heading = `Found ${total}${total > limit ? `, of which the first ${limit} follow` : ''}.`;
    const notes = hasCutTable ? ['[Only the first 1,000 rows and 100 columns of a table are read.]'] : [];
    const isCut = page.truncated || hasCutTable;
    // A caller who chose how many items to take has the whole of what was asked for.
    const isChosen = call.args.max_results !== undefined && limit < MAX_RESULTS;
    const cutFields = markTruncated({ items: isCut || (total > limit && !isChosen), 'items.*': isCut });
    const head = JSON.stringify({ url: page.url, extract, total, ...cutFields });
    return {
      output: [heading, ...notes, ...items].join('\n') + describeTruncation(page),
      ...(await toData(call, `${head.slice(0, -1)},"items":[${items.join()}]}`)),
      truncated: isCut || total > limit,
    };
  }
}
