import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import type { Runtime, ToolResult } from '#execution/calls';
import { Config } from '#platform/config';
import { markTruncated, Problem, parseUrl, type JsonObject } from '#shared/contracts';
import { SandboxCallRunner, type CallSandboxSpec } from '#execution/runtimes';
import { Sandboxes } from '#execution/sandbox';
import { requireArgument } from '../arguments.js';
import { defineTool, type BuiltinCall } from '../builtin.js';
import { takeExcerpt, offsetSchema, readPageSettings } from '../web/excerpt.js';
import { withScheme } from '../web/page-fetcher.js';
import { runBrowserAction, copyBrowserHost, type PageReport } from './host.js';
import { BrowserSessions, type SessionKey } from './sessions.js';

const BUILD_MS = 1_800_000;
const SCREENSHOT = 'screenshot.png';
/** Room for the lines around the text. */
const NOTE_CHARS = 2000;
const PREVIEW_CHARS = 2000;

const ACTIONS = [
  'navigate',
  'click',
  'type',
  'screenshot',
  'capture',
  'get_text',
  'scroll',
  'get_links',
  'execute_js',
  'back',
  'close',
];
const ALIASES: Record<string, string> = {
  open: 'navigate',
  goto: 'navigate',
  press: 'click',
  tap: 'click',
  fill: 'type',
  input: 'type',
};

const input = z.object({
  action: z
    .enum([...ACTIONS, ...Object.keys(ALIASES)])
    .describe('capture is navigate and screenshot in one. close forgets the session.'),
  url: z
    .string()
    .max(8000)
    .optional()
    .describe('Where to go. With any other action than navigate, it goes there first.'),
  session: z
    .string()
    .regex(/^[\p{L}\p{N} _.:@-]{1,100}$/u)
    .default('default')
    .describe('Calls with the same name share one page and its cookies.'),
  selector: z.string().max(1000).optional().describe('A CSS selector for the element to act on or read.'),
  text: z
    .string()
    .max(20_000)
    .optional()
    .describe("For type: the field's new content. For click without a selector: what the element says."),
  submit: z.boolean().default(false).describe('For type: press Enter afterwards.'),
  script: z
    .string()
    .max(100_000)
    .optional()
    .describe('For execute_js: an expression, or statements with a return.'),
  direction: z.enum(['down', 'up', 'top', 'bottom']).default('down').describe('For scroll.'),
  full_page: z.boolean().default(false).describe('For screenshot: the whole page, not just what is in view.'),
  offset: offsetSchema,
});
type BrowserCall = BuiltinCall<typeof input>;

const isWebAddress = (url: string): boolean => /^https?:$/.test(parseUrl(url)?.protocol ?? '');

function toRequest({ args }: BrowserCall): JsonObject & { action: string; url?: string } {
  const { selector, text, submit, script, direction, offset, full_page: fullPage } = args;
  const action = ALIASES[args.action] ?? args.action;
  const url = args.url ? withScheme(args.url) : undefined;
  if (url && !isWebAddress(url))
    throw new Problem('egress_refused', 'Only an http:// or https:// address can be opened.');
  if (action === 'navigate') requireArgument('url', url);
  if (action === 'click') requireArgument('selector or text', selector || text);
  if (action === 'type') requireArgument('selector and text', text === undefined ? text : selector);
  if (action === 'execute_js') requireArgument('script', script);
  return {
    action,
    url,
    selector,
    text,
    submit,
    script,
    direction,
    offset,
    fullPage,
    file: `/tmp/${SCREENSHOT}`,
  };
}

function toResult(
  { args }: BrowserCall,
  { cookies, text, totalChars = 0, failure, hasScreenshot, ...visit }: PageReport,
  maxPageChars: number,
): ToolResult {
  const { url, title, status, restored, notes = [], links = [], totalLinks = 0, value } = visit;
  const isReading = args.action === 'get_text';
  const excerpt =
    text === undefined
      ? undefined
      : takeExcerpt(
          text,
          { offset: isReading ? args.offset : 0, totalChars },
          isReading ? Math.max(PREVIEW_CHARS, maxPageChars - NOTE_CHARS) : PREVIEW_CHARS,
        );
  const message = failure ?? (status && status >= 400 ? `The page answered HTTP ${status}.` : undefined);
  const hasMoreLinks = totalLinks > links.length;
  const lines = [
    message,
    restored && '[The live page was gone. The session was restored from its cookies and address.]',
    ...notes.map((note) => `[${note}]`),
    `Page: ${title.slice(0, 200)} (${url.slice(0, 500)})`,
    excerpt?.output.replace(/Read on with (?=offset=\d+\.\]$)/, '$&get_text and '),
    ...links.map((link) => `- ${link.text}: ${link.url}`),
    hasMoreLinks && `[${totalLinks - links.length} more links. Narrow them with a selector.]`,
    value !== undefined && `Result: ${JSON.stringify(value)}`,
    hasScreenshot && `The screenshot is attached as ${SCREENSHOT}.`,
  ];
  return {
    output: lines.filter(Boolean).join('\n'),
    data: {
      ...visit,
      session: args.session,
      nextOffset: excerpt?.nextOffset,
      ...markTruncated({ links: hasMoreLinks }),
    },
    error: message === undefined ? undefined : { code: 'browser_failed', message },
    truncated: Boolean(excerpt?.nextOffset) || hasMoreLinks,
  };
}

function listUsedArguments({ action, selector }: BrowserCall['args']): (keyof typeof input.shape)[] {
  if (action === 'close') return ['session'];
  const picture = selector ? (['selector'] as const) : (['full_page'] as const);
  const byAction: Partial<Record<string, readonly (keyof typeof input.shape)[]>> = {
    click: [selector ? 'selector' : 'text'],
    type: ['selector', 'text', 'submit'],
    screenshot: picture,
    capture: picture,
    get_text: ['selector', 'offset'],
    scroll: ['direction'],
    get_links: ['selector'],
    execute_js: ['script'],
  };
  return ['session', 'url', ...(byAction[ALIASES[action] ?? action] ?? [])];
}

@Injectable()
export class BrowserTool implements Runtime {
  static readonly tool = defineTool({
    name: 'browser',
    description:
      'Drives a real Chromium, for pages that need JavaScript, clicks or a login. The page stays open between calls.',
    tier: 'MONITORED',
    lane: 'sandbox',
    instanceArgument: 'session',
    timeoutMs: 120_000,
    input,
    usedArguments: listUsedArguments,
  });
  static readonly configure = readPageSettings;

  constructor(
    private readonly config: Config,
    private readonly sandboxes: Sandboxes,
    private readonly callSandboxes: SandboxCallRunner,
    private readonly sessions: BrowserSessions,
  ) {}

  unavailable(): string | undefined {
    return this.sandboxes.browserUnavailable();
  }

  async run(call: BrowserCall): Promise<ToolResult> {
    const request = toRequest(call);
    const key = { tenantId: call.tenant.id, user: call.user ?? '', name: call.args.session };
    if (request.action === 'close') return this.close(call, key);
    const saved = await this.sessions.load(key);
    if (!request.url && !saved?.url)
      throw new Problem('invalid_arguments', `The session "${key.name}" has no page open. Navigate first.`);
    if (!saved) await this.sessions.assertRoom(key);
    call.restartClock(BUILD_MS);
    const chromium = await this.sandboxes.prepareBrowser();
    call.signal.throwIfAborted();
    call.restartClock();
    const spec: CallSandboxSpec = {
      browser: true,
      instance: { kind: 'browser', name: key.name },
      limits: { memoryBytes: this.config.browserMemoryBytes, processes: this.config.browserProcesses },
      setUp: copyBrowserHost,
    };
    return this.callSandboxes.run(call, spec, async ({ sandbox }) => {
      const visit = await runBrowserAction(call.tenant.id, sandbox, chromium, {
        ...request,
        saved,
        revision: call.id,
      });
      // Chromium may have crashed inside a sandbox that lives on.
      call.isRestarted ||= visit.restored;
      const url = isWebAddress(visit.url) ? visit.url : saved?.url;
      await this.sessions.save(key, { revision: call.id, url, cookies: visit.cookies });
      if (visit.hasScreenshot)
        await call.attach(
          { name: SCREENSHOT },
          sandbox.folder('/tmp').read(SCREENSHOT, this.config.maxFileBytes),
        );
      return toResult(call, visit, this.config.maxPageChars);
    });
  }

  private async close(call: BrowserCall, key: SessionKey): Promise<ToolResult> {
    await this.sessions.remove(key);
    await call.closeInstance();
    return { output: `Closed the session "${key.name}".`, data: { session: key.name } };
  }
}
