import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import type { Runtime, ToolResult } from '#execution/calls';
import { Config } from '#platform/config';
import { defineTool, type BuiltinCall } from '../builtin.js';
import { takeExcerpt, offsetSchema, readPageSettings } from './excerpt.js';
import { describeTruncation, PageFetcher } from './page-fetcher.js';

/** Room for the notes that follow the text. */
const NOTE_CHARS = 200;

const input = z.object({
  url: z.string().min(1).max(8000).describe('The address. https:// is added if it has no scheme.'),
  selector: z.string().max(1000).optional().describe('A CSS selector: read only what it matches.'),
  format: z.enum(['text', 'markdown']).default('text').describe('markdown keeps headings and links.'),
  max_chars: z
    .int()
    .min(1)
    .optional()
    .describe('How much to give. By default as much as fits, about 12,000.'),
  offset: offsetSchema,
});

@Injectable()
export class FetchUrlTool implements Runtime {
  static readonly tool = defineTool({
    name: 'fetch_url',
    description: 'Reads a web page as text or Markdown, without running its scripts.',
    tier: 'MONITORED',
    readOnly: true,
    input,
  });
  static readonly configure = readPageSettings;

  constructor(
    private readonly config: Config,
    private readonly pages: PageFetcher,
  ) {}

  async run(call: BuiltinCall<typeof input>): Promise<ToolResult> {
    const { url, selector, format, max_chars: wanted = Infinity, offset } = call.args;
    const maxChars = Math.min(wanted, this.config.maxPageChars - NOTE_CHARS);
    const page = await this.pages.get(call, url);
    const { title, text } = await this.pages.parse(call, 'article', page, {
      selector: selector || undefined,
      format,
    });
    const { output, ...position } = takeExcerpt(
      text.slice(offset),
      { offset, totalChars: text.length },
      maxChars,
    );
    return {
      output: output + describeTruncation(page),
      data: { url: page.url, title, ...position },
      truncated: page.truncated || position.nextOffset !== null,
    };
  }
}
