import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { runCli } from '../support/cli.js';
import { Stack } from '../support/stack.js';

let stack: Stack;
beforeAll(async () => {
  stack = await Stack.start();
  await stack.waitForSandboxStatus();
}, 300_000);
afterAll(() => stack.stop());

test('rm -rf /data/* is held with the files it would delete, survives a restart, and runs once when approved twice', async () => {
  let admin = await stack.tenant();
  await admin.call('shell', { command: 'mkdir -p docs && echo a > a.txt && echo b > docs/b.txt' });
  const command = 'rm -rf /data/* && echo ran >> /data/.count';
  const dry = await admin.call('shell', { command }, { dryRun: true });
  const held = await admin.call('shell', { command });
  expect(held).toMatchObject({ status: 'awaiting_approval', risk: { level: 'high' } });
  for (const { risk } of [dry, held]) {
    expect(risk.rehearsal.deleted.map(({ path }: any) => path)).toEqual(['/data/a.txt', '/data/docs/b.txt']);
  }
  expect(dry.output).toContain('would be held for approval');
  expect((await admin.get(`/v1/audit?callId=${held.id}`)).items.map(({ action }: any) => action)).toEqual([
    'call.rehearsed',
    'call.held',
  ]);

  await Promise.all([...stack.gateways, ...stack.workers].map((service) => service.stop('SIGKILL')));
  await Promise.all([stack.addGateway(), stack.addWorker()]);
  admin = admin.at(stack);
  expect(await admin.get('/v1/files/docs/b.txt')).toBe('b\n');
  expect(
    (await runCli(['approvals'], { SKILLYARD_URL: admin.url, SKILLYARD_KEY: admin.key })).stdout,
  ).toContain('deleted /data/docs/b.txt');

  const replies = await Promise.all([1, 2].map(() => admin.send('POST', `/v1/calls/${held.id}/approve`)));
  expect(replies.map(({ status }) => status).sort()).toEqual([200, 409]);
  expect(await admin.ended(held)).toMatchObject({ status: 'succeeded', args: { command } });
  expect(await admin.get('/v1/files/.count')).toBe('ran\n');
  expect((await admin.send('GET', '/v1/files/a.txt')).status).toBe(404);
}, 300_000);

test('a rehearsal shows file contents only to a key that may read them', async () => {
  const admin = await stack.tenant();
  await admin.ok('PUT', '/v1/files/pay.txt', 'private\n');
  const writer = await admin.withKey({ maxTier: 'RESTRICTED', tools: ['write_file'] });
  const { id, risk } = await writer.call('write_file', { path: 'pay.txt', content: '' }, { dryRun: true });
  expect(risk.rehearsal.modified).toEqual([{ path: '/data/pay.txt' }]);
  expect((await admin.get(`/v1/calls/${id}`)).risk.rehearsal.modified[0].diff).toContain('-private');
});
