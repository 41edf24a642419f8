import { expect, test } from '@jest/globals';
import { Stack } from '../support/stack.js';
import { startUpstream } from '../support/upstream.js';

test('a calculation runs end to end', async () => {
  const admin = await Stack.shared().tenant();
  expect(await admin.call('calculate', { expression: '2 ^ 10' })).toMatchObject({
    status: 'succeeded',
    output: '2 ^ 10 = 1024',
  });
});

test('a manifest call carries its secret to the bound host, and never back', async () => {
  const admin = await Stack.shared().tenant();
  const upstream = await startUpstream(({ headers }) => ({ seen: headers.authorization }));
  const endpoints = [{ id: 'add', method: 'POST', url: `${upstream.url}/notes`, description: 'Adds a note' }];
  await admin.install({
    'manifest.json': { skill_id: 'notes', description: 'Notes', auth: { type: 'bearer' }, endpoints },
  });
  expect(await admin.ok('PUT', '/v1/secrets/notes', { value: 'hunter2-hunter2' })).toMatchObject({
    hosts: [upstream.host],
  });

  const call = await admin.call('notes:add');

  expect(upstream.requests[0]?.headers.authorization).toBe('Bearer hunter2-hunter2');
  expect(call).toMatchObject({
    status: 'succeeded',
    data: { seen: 'Bearer [secret]' },
    hosts: [upstream.host],
  });
  expect(await admin.get('/v1/audit/verify')).toMatchObject({ intact: true, entries: 6 });
  expect((await admin.get('/openapi.json')).paths['/v1/calls'].post['x-access']).toEqual(['agent', 'admin']);
});
