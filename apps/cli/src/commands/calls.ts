import type { Command } from 'commander';
import { revealHidden, type ActivityItem, type ActivitySearch } from '#shared/contracts';
import { connect } from '../connect.js';
import { save } from '../io.js';
import { abbreviate, note, show, table } from '../output.js';
import { readUpTo } from '../paging.js';
import { withPeriod } from '../periods.js';

type Filters = Omit<ActivitySearch, 'keyId'> & { key?: string };

function withFilters(command: Command): Command {
  return withPeriod(command)
    .option('--key <id>', 'made with this key')
    .option('--user <name>', 'made for this end user')
    .option('--session <name>', 'of this conversation')
    .option('--tool <name>', 'of this tool')
    .option('--tier <tier>', 'of this tier', (tier) => tier.toUpperCase())
    .option('--status <status>', 'such as failed, running or refused');
}

const toSearch = ({ key, ...filters }: Filters): ActivitySearch => ({ ...filters, keyId: key });

function toRow({ id, createdAt, keyId, keyName, user, tool, status, error }: ActivityItem): string[] {
  const texts = [keyName ?? keyId, user ?? '', tool, status, error?.message ?? ''];
  return [id, createdAt, ...texts.map((text) => abbreviate(revealHidden(text), 60))];
}

export function callsCommand(program: Command): void {
  const calls = program
    .command('calls')
    .description('list and export past calls, and calls that were refused');
  withFilters(calls.command('list', { isDefault: true }))
    .description('show the latest, and how each ended')
    .option('--limit <count>', 'how many', '20')
    .action(async ({ limit, ...filters }: Filters & { limit: string }) => {
      const client = connect();
      const page = await readUpTo(limit, (query) =>
        client.get('/v1/activity', { query: { ...toSearch(filters), ...query } }),
      );
      show(page, table(['ID', 'AT', 'KEY', 'USER', 'TOOL', 'STATUS', 'ERROR'], page.items.map(toRow)));
      if (page.nextCursor) note('There are older ones. Raise --limit, or use "skillyard calls export".');
    });
  withFilters(calls.command('export [file]'))
    .description('write all that match as CSV, to stdout unless a file is named')
    .action(async (file: string | undefined, filters: Filters) =>
      save(await connect().send('GET', '/v1/activity/export.csv', { query: toSearch(filters) }), file ?? '-'),
    );
}
