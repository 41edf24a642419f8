import { Option, type Command } from 'commander';
import type { Schemas } from '#shared/sdk';
import { loadConfig } from '#platform/config';
import type { Key } from '#shared/contracts';
import { connect, localHome, ownAdminKey } from '../connect.js';
import { collect } from '../io.js';
import { note, show, table, warn } from '../output.js';

type CreateOptions = Omit<Schemas['NewKey'], 'name' | 'tools'> & { tool?: string[] };
type ChangeOptions = Pick<CreateOptions, 'maxTier' | 'tool' | 'expiresAt'> & {
  allTools?: true;
  neverExpires?: true;
};

const toUpperCase = (text: string): string => text.toUpperCase();

function describeState({ revokedAt, expiresAt }: Key): string {
  if (revokedAt) return 'revoked';
  if (!expiresAt) return 'active';
  return new Date(expiresAt) > new Date() ? `until ${expiresAt}` : 'expired';
}

export function keyCommand(program: Command): void {
  const key = program.command('key').description('create, list, change and revoke API keys');
  key
    .command('show')
    .description("print this install's first keys")
    .action(() => {
      const keys = {
        adminKey: ownAdminKey(),
        operatorKey: loadConfig().operatorKey ?? localHome().key('operator'),
      };
      if (!keys.adminKey) throw new Error('There are no keys here yet. "skillyard serve" makes them.');
      show(
        keys,
        `Admin key:    ${keys.adminKey}\nOperator key: ${keys.operatorKey ?? 'not on this machine'}`,
      );
    });
  key
    .command('create <name>')
    .description('create a key and print it, once')
    .option('--role <role>', 'agent, reviewer or admin', 'agent')
    .option('--max-tier <tier>', 'the highest tier it may call (CONTROLLED for an agent)', toUpperCase)
    .option('--tool <glob>', 'only such tools; may be repeated', collect)
    .option('--user <name>', 'fix it to one end user')
    .option('--expires-at <time>', 'an ISO time, such as 2030-01-31T00:00:00Z')
    .action(async (name: string, { tool, ...options }: CreateOptions) => {
      const issued = await connect().post('/v1/keys', {
        body: { name, tools: tool, ...options },
      });
      note(`Created the ${issued.role} key ${issued.id}, up to ${issued.maxTier}. It is not shown again.`);
      warn(issued);
      show(issued, issued.key);
    });
  key
    .command('list')
    .description("list the tenant's keys")
    .action(async () => {
      const items = await connect().list('/v1/keys');
      const rows = items.map((item) => [
        item.id,
        item.name,
        item.role,
        item.maxTier,
        item.user ?? '',
        describeState(item),
        item.prefix ?? '',
        item.createdAt,
      ]);
      show(
        { items, nextCursor: null },
        table(['ID', 'NAME', 'ROLE', 'MAX TIER', 'USER', 'STATE', 'PREFIX', 'CREATED'], rows),
      );
    });
  key
    .command('change <id>')
    .description("change a key's rights; its sub-agents that have more end")
    .option('--max-tier <tier>', 'the highest tier it may call', toUpperCase)
    .option('--tool <glob>', 'only such tools, in place of its present ones; may be repeated', collect)
    .addOption(new Option('--all-tools', 'lift its limit on tools').conflicts('tool'))
    .option('--expires-at <time>', 'an ISO time, such as 2030-01-31T00:00:00Z')
    .addOption(new Option('--never-expires', 'lift its expiry').conflicts('expiresAt'))
    .action(async (id: string, options: ChangeOptions) => {
      if (Object.keys(options).length === 0) throw new Error('Say what to change. See --help.');
      const { maxTier, tool, allTools, expiresAt, neverExpires } = options;
      const changed = await connect().patch('/v1/keys/{id}', {
        params: { id },
        body: { maxTier, tools: allTools ? null : tool, expiresAt: neverExpires ? null : expiresAt },
      });
      warn(changed);
      const tools = changed.tools?.join(', ') ?? 'all tools';
      show(
        changed,
        `${changed.name} may call ${tools}, up to ${changed.maxTier}, ${changed.expiresAt ? `until ${changed.expiresAt}` : 'with no expiry'}.`,
      );
    });
  key
    .command('revoke <id>')
    .description('revoke a key; its waiting calls will not run, and its agents and schedules end')
    .action(async (id: string) => {
      const client = connect();
      // Asked first, since the key may be the caller's own.
      const { agents, schedules } = await client.get('/v1/keys/{id}/dependents', { params: { id } });
      await client.delete('/v1/keys/{id}', { params: { id } });
      const ended =
        agents + schedules > 0 ? ` Agents ended: ${agents}. Schedules stopped: ${schedules}.` : '';
      show({ id, agents, schedules }, `Revoked.${ended}`);
    });
}
