import type { Command } from 'commander';
import { connect } from '../connect.js';
import { show, table } from '../output.js';

export function oauthCommand(program: Command): void {
  const oauth = program.command('oauth').description('manage the accounts that skills act for');
  oauth
    .command('list')
    .description('list connections')
    .action(async () => {
      const items = await connect().list('/v1/oauth/connections');
      show(
        items,
        table(
          ['NAME', 'USER', 'UPDATED'],
          items.map(({ name, user, updatedAt }) => [name, user ?? '(all)', updatedAt]),
        ),
      );
    });
  oauth
    .command('connect <name>')
    .description('print a link that connects an account')
    .option('--user <name>', 'for one user, not the whole tenant')
    .action(async (name: string, { user }: { user?: string }) => {
      const link = await connect().post('/v1/oauth/connections/{name}', { params: { name }, body: { user } });
      show(link, link.url);
    });
  oauth
    .command('remove <name>')
    .description("forget a connection's tokens")
    .option('--user <name>', "one user's, not the tenant's")
    .action(async (name: string, { user }: { user?: string }) => {
      await connect().delete('/v1/oauth/connections/{name}', { params: { name }, query: { user } });
      show({ name, user }, `Removed ${name}.`);
    });
}
