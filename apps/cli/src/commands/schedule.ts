import type { Command } from 'commander';
import type { Schemas } from '#shared/sdk';
import { describeScheduleState, type JsonObject } from '#shared/contracts';
import { connect } from '../connect.js';
import { parseJsonOption } from '../io.js';
import { abbreviate, note, show, table, warn } from '../output.js';

type Timing = Pick<Schemas['NewSchedule'], 'at' | 'repeat' | 'timeZone' | 'user'>;

async function create(body: Schemas['NewSchedule']): Promise<void> {
  const created = await connect().post('/v1/schedules', { body });
  warn(created);
  const next = created.nextAt ? `, next at ${created.nextAt}` : '';
  show(created, `Created ${created.id}: ${created.when}${next}.`);
}

function addCreating(schedule: Command): void {
  const command = (usage: string, description: string): Command =>
    schedule
      .command(usage)
      .description(description)
      .option('--at <time>', 'when it first fires, as an ISO time or a phrase')
      .option('--repeat <interval>', 'such as 2h, "every weekday at 9am" or a cron expression')
      .option('--time-zone <name>', "default: the server's setting")
      .option('--user <name>', 'the end user it is for');

  command('remind <text>', 'set a reminder').action((text: string, timing: Timing) =>
    create({ kind: 'reminder', text, ...timing }),
  );
  command('task <name>', "schedule a call or a run, with your key's rights")
    .option('--tool <name>', 'the tool to call')
    .option('--args <json>', 'its arguments', parseJsonOption)
    .option('--instruction <text>', 'instead of --tool: what an agent should do')
    .action((name: string, options: Timing & { tool?: string; args?: JsonObject; instruction?: string }) =>
      create({ kind: 'task', name, ...options }),
    );
}

export function scheduleCommand(program: Command): void {
  const schedule = program.command('schedule').description('create and manage reminders and tasks');
  addCreating(schedule);
  schedule
    .command('list')
    .description("list reminders, tasks, subscriptions and skills' crons")
    .action(async () => {
      const items = await connect().list('/v1/schedules');
      const rows = items.map((item) => [
        item.id,
        abbreviate(item.name, 40),
        item.kind,
        describeScheduleState(item),
        item.when,
        item.nextAt ?? '',
        item.lastError ?? '',
      ]);
      show(items, table(['ID', 'NAME', 'KIND', 'STATE', 'WHEN', 'NEXT', 'ERROR'], rows));
    });
  for (const verb of ['pause', 'resume'] as const) {
    schedule
      .command(`${verb} <id>`)
      .description(`${verb} a schedule`)
      .action(async (id: string) => {
        const changed = await connect().post(`/v1/schedules/{id}/${verb}`, { params: { id } });
        show(changed, `${changed.name} is ${changed.status}.`);
      });
  }
  schedule
    .command('remove <id>')
    .description('delete a schedule')
    .action(async (id: string) => {
      const client = connect();
      const { skill } = await client.get('/v1/schedules/{id}', { params: { id } });
      await client.delete('/v1/schedules/{id}', { params: { id } });
      show({ removed: id }, 'Removed.');
      if (skill) note(`It comes back when the skill ${skill} next changes. To keep a cron off, pause it.`);
    });
}
