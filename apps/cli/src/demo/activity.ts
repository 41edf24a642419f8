import { readFile } from 'node:fs/promises';
import { Skillyard, type Schemas } from '#shared/sdk';
import { shippedPath } from '#platform/config';
import type { NewKey } from '#shared/contracts';
import { configuredUrl } from '../connect.js';

const quickstart = (file: string): Promise<string> =>
  readFile(shippedPath('examples/quickstart', file), 'utf8');

async function withNewKey(admin: Skillyard, body: NewKey): Promise<Skillyard> {
  const { key } = await admin.post('/v1/keys', { body });
  return new Skillyard({ url: configuredUrl(), key });
}

export async function setPolicy(admin: Skillyard): Promise<void> {
  const rules: Schemas['Rule'][] = [
    {
      tool: 'write_file',
      when: 'args.path.endsWith(".yaml")',
      effect: 'ask',
      reason: 'Configuration changes need a second pair of eyes.',
    },
    { tool: 'datetime', perHour: 30 },
  ];
  await admin.put('/v1/policy', { body: { rules } });
}

/** The same two steps in several sessions also become a draft. */
export async function makeEverydayCalls(admin: Skillyard): Promise<void> {
  const agent = await withNewKey(admin, { name: 'support-agent', role: 'agent' });
  for (let ticket = 1; ticket <= 12; ticket++) {
    const options = { user: `customer-${(ticket % 4) + 1}`, session: `ticket-${ticket}` };
    const total = await agent.call('calculate', { expression: `${ticket * 17} * 1.21` }, options);
    await agent.call('echo', { message: total.output }, options);
    for (const tz of ['Europe/Madrid', ticket % 6 === 0 ? 'Mars/Olympus' : 'Asia/Tokyo'])
      await agent.call('datetime', { tz });
  }
}

export async function createSchedules(admin: Skillyard): Promise<void> {
  await admin.call('create_reminder', { text: 'Review the held calls', repeat: 'every weekday at 9am' });
  await admin.call('task_manager', {
    action: 'create',
    name: 'Heartbeat',
    tool: 'echo',
    args: { message: 'Still here.' },
    interval: '1h',
  });
  await admin.call('task_manager', { action: 'trigger', name: 'Heartbeat' });
}

export async function useCodeSkills(admin: Skillyard): Promise<void> {
  const agent = await withNewKey(admin, { name: 'analyst-agent', role: 'agent', maxTier: 'PRIVILEGED' });
  const sales = await quickstart('sales.csv');
  for (const amount of [5, 10, 42.195])
    await agent.call('unit_converter__convert', { amount, source: 'km', target: 'mi' });
  await agent.call('todo_list__add', { task: 'Send the sales report' });
  await agent.call('csv_summary', { text: sales, column: 'units' });
  await agent.call('write_file', { path: 'sales.csv', content: sales });
  await agent.call('python_exec', { code: await quickstart('chart.py') });
}

export async function makeRiskyCalls(admin: Skillyard): Promise<void> {
  const agent = await withNewKey(admin, { name: 'ops-agent', role: 'agent', maxTier: 'PRIVILEGED' });
  const reviewer = await withNewKey(admin, { name: 'on-call', role: 'reviewer' });
  const configure = (replicas: number, level: string): ReturnType<Skillyard['call']> =>
    agent.call('write_file', {
      path: 'deploy.yaml',
      content: `service: checkout\nreplicas: ${replicas}\nlog_level: ${level}\n`,
    });

  await agent.wait(await reviewer.approve((await configure(3, 'info')).id));
  await reviewer.reject((await configure(0, 'info')).id, 'That would take checkout down.');
  for (const command of ['ls -la /data', 'df -h /data', 'cat missing.log'])
    await agent.call('shell', { command });
  await configure(6, 'debug');
  await agent.call('shell', { command: 'rm -rf /data/*' });
}
