import type { Command } from 'commander';
import type { Schemas } from '#shared/sdk';
import { describeAgentState } from '#shared/contracts';
import { connect } from '../connect.js';
import { collect } from '../io.js';
import { abbreviate, show, table, warn } from '../output.js';

type CreateOptions = Omit<Schemas['NewAgent'], 'name' | 'tools'> & { tool?: string[] };

export function agentCommand(program: Command): void {
  const agent = program.command('agent').description('create and manage sub-agents');
  agent
    .command('create <name>')
    .description('create a sub-agent, which ends with your key')
    .option('--description <text>', 'what it is for')
    .option('--instructions <text>', 'its standing instructions')
    .option('--max-tier <tier>', 'the highest tier it may call (CONTROLLED)', (tier) => tier.toUpperCase())
    .option('--tool <glob>', 'only such tools; may be repeated', collect)
    .option('--user <name>', 'the end user it belongs to')
    .action(async (name: string, { tool, ...options }: CreateOptions) => {
      const created = await connect().post('/v1/agents', { body: { name, tools: tool, ...options } });
      warn(created);
      show(created, `Created ${created.name} as ${created.id}, up to ${created.maxTier}.`);
    });
  agent
    .command('list')
    .description("list the tenant's sub-agents")
    .action(async () => {
      const items = await connect().list('/v1/agents');
      const rows = items.map((item) => [
        item.id,
        item.name,
        describeAgentState(item),
        item.maxTier,
        abbreviate(item.description, 60),
      ]);
      show(items, table(['ID', 'NAME', 'STATE', 'MAX TIER', 'DESCRIPTION'], rows));
    });
  for (const [verb, status] of [
    ['pause', 'paused'],
    ['resume', 'active'],
    ['archive', 'archived'],
  ] as const) {
    agent
      .command(`${verb} <id>`)
      .description(`${verb} a sub-agent`)
      .action(async (id: string) => {
        const changed = await connect().patch('/v1/agents/{id}', { params: { id }, body: { status } });
        show(changed, `${changed.name} is ${changed.status}.`);
      });
  }
}
