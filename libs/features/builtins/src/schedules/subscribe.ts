import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import type { Runtime, ToolResult } from '#execution/calls';
import { Config } from '#platform/config';
import type { ScheduleInfo } from '#shared/contracts';
import { readTiming, Schedules, type UserScope } from '#features/schedules';
import { requireLabel, requireArgument } from '../arguments.js';
import { defineTool, type BuiltinCall } from '../builtin.js';
import { PageFetcher } from '../web/page-fetcher.js';
import { formatSchedule, listSchedules, phraseSchema, toResult } from './common.js';
import { feedStateSchema, newItems, readFeed } from './feeds.js';
import { findThresholdCrossings, priceStateSchema, readPrice, type PriceAlert } from './prices.js';

const input = z.object({
  action: z
    .enum(['rss', 'price', 'list', 'delete', 'pause', 'resume', 'check'])
    .describe('rss and price subscribe; check looks at a subscription now.'),
  name: phraseSchema
    .optional()
    .describe("The subscription's name, or its id. Default: the feed's title, or the symbol and thresholds."),
  url: z
    .string()
    .max(2000)
    .optional()
    .describe('For rss: an RSS, Atom or JSON feed. For price: a JSON source other than the default.'),
  symbol: z.string().max(50).optional().describe('For price: what to watch, such as BTC.'),
  path: phraseSchema.optional().describe('For price: where the number is in the JSON, such as data.amount.'),
  above: z.number().optional().describe('For price: alert when it rises to this.'),
  below: z.number().optional().describe('For price: alert when it falls to this.'),
  interval: phraseSchema
    .default('30m')
    .describe('Time between checks, a minute or more. A bare number is minutes.'),
});
type SubscribeCall = BuiltinCall<typeof input>;

const USED_ARGUMENTS = {
  rss: ['name', 'url', 'interval'],
  price: ['name', 'url', 'symbol', 'path', 'above', 'below', 'interval'],
  list: [],
  delete: ['name'],
  pause: ['name'],
  resume: ['name'],
  check: ['name'],
} as const;

@Injectable()
export class SubscribeTool implements Runtime {
  static readonly tool = defineTool({
    name: 'subscribe',
    description:
      'Watches a feed for new items, or a price for crossing a threshold. Each hit arrives as a subscription.hit event.',
    tier: 'CONTROLLED',
    input,
    usedArguments: ({ action }) => USED_ARGUMENTS[action],
  });

  constructor(
    private readonly config: Config,
    private readonly schedules: Schedules,
    private readonly pages: PageFetcher,
  ) {}

  async run(call: SubscribeCall): Promise<ToolResult> {
    const { action, name } = call.args;
    const scope = await this.schedules.resolveScope(call, 'feed', 'price');
    if (action === 'rss') return this.watchFeed(call, scope);
    if (action === 'price') return this.watchPrice(call, scope);
    if (action === 'list')
      return listSchedules(scope.tenantId, 'subscriptions', await this.schedules.current(scope));
    const subscription = await this.schedules.getByName(scope, requireLabel('name', name));
    switch (action) {
      case 'check':
        return subscription.kind === 'feed'
          ? this.checkFeed(call, scope, subscription)
          : this.checkPrice(call, scope, subscription);
      case 'pause':
        return toResult('Paused', await this.schedules.pause(scope, subscription.id));
      case 'resume':
        return toResult('Resumed', await this.schedules.resume(scope, subscription.id));
      case 'delete':
        await this.schedules.remove(scope, subscription.id);
        return { output: `Deleted the subscription "${subscription.name}".`, data: subscription };
    }
  }

  private async watchFeed(call: SubscribeCall, scope: UserScope): Promise<ToolResult> {
    const url = requireArgument('url', call.args.url);
    const timing = await readTiming(scope.tenantId, {
      repeat: requireArgument('interval', call.args.interval),
      timeZone: this.config.timeZone,
    });
    const feed = await readFeed(this.pages, call, url);
    const subscription = await this.schedules.create(scope, {
      kind: 'feed',
      name: requireLabel(
        'name',
        call.args.name ??
          (feed.title || url)
            .replace(/[\s\p{C}]+/gu, ' ')
            .slice(0, 100)
            .toWellFormed(),
      ),
      timing,
      details: { url },
      state: newItems({ seen: [] }, feed).state,
    });
    return {
      output: `Subscribed to ${formatSchedule(subscription)}\nOnly items from now on are reported.`,
      data: subscription,
    };
  }

  private async checkFeed(
    call: SubscribeCall,
    scope: UserScope,
    { id, details }: ScheduleInfo,
  ): Promise<ToolResult> {
    const feed = await readFeed(
      this.pages,
      call,
      String(details.url),
      await this.schedules.loadState(scope, id, feedStateSchema),
    );
    const items = await this.schedules.observe(scope, id, feedStateSchema, (state) => newItems(state, feed));
    const lines = items.map(({ title, url }) => `- ${String(title)}: ${String(url)}`);
    return { output: lines.join('\n') || 'Nothing new.', data: { items } };
  }

  private async watchPrice(call: SubscribeCall, scope: UserScope): Promise<ToolResult> {
    const {
      name,
      url: source = this.config.priceUrl,
      path = this.config.pricePath,
      above,
      below,
      interval,
    } = call.args;
    const symbol = requireLabel('symbol', call.args.symbol).toUpperCase();
    requireArgument('above or below', above ?? below);
    const timing = await readTiming(scope.tenantId, {
      repeat: requireArgument('interval', interval),
      timeZone: this.config.timeZone,
    });
    const url = source.replaceAll('{symbol}', encodeURIComponent(symbol));
    const alert: PriceAlert = { symbol, url, path: path.replaceAll('{symbol}', symbol), above, below };
    const price = await readPrice(this.pages, call, alert);
    const limits = Object.entries({ above, below }).flatMap(([side, limit]) =>
      limit === undefined ? [] : `${side} ${limit}`,
    );
    const subscription = await this.schedules.create(scope, {
      kind: 'price',
      name: requireLabel('name', name ?? `${symbol} ${limits.join(' or ')}`),
      timing,
      details: alert,
      state: { price },
    });
    const isPast = price >= (above ?? Infinity) || price <= (below ?? -Infinity);
    const note = isPast
      ? ' That is past the threshold already, so the alert waits for the next crossing.'
      : '';
    return {
      output: `Watching ${formatSchedule(subscription)}\n${symbol} is at ${price}.${note}`,
      data: { ...subscription, price },
    };
  }

  private async checkPrice(
    call: SubscribeCall,
    scope: UserScope,
    { id, details }: ScheduleInfo,
  ): Promise<ToolResult> {
    const alert = details as PriceAlert;
    const price = await readPrice(this.pages, call, alert);
    const [hit] = await this.schedules.observe(scope, id, priceStateSchema, (state) =>
      findThresholdCrossings(alert, state, price),
    );
    const crossed = hit ? `, and has crossed ${String(hit.threshold)}` : '';
    return {
      output: `${alert.symbol} is at ${price}${crossed}.`,
      data: { price, crossed: hit?.crossed ?? null },
    };
  }
}
