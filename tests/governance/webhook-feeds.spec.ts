import { expect, test } from '@jest/globals';
import { Webhook } from 'standardwebhooks';
import { TENANT_LOCK, toTenantLockKey } from '#platform/database';
import { runCli } from '../support/cli.js';
import { holdAtRow } from '../support/revocation.js';
import { Stack } from '../support/stack.js';
import { until } from '../support/until.js';
import { startUpstream } from '../support/upstream.js';

const stack = Stack.shared();

test('a SIEM gets every audit entry in order, with its header, through an outage that outlasts the retries', async () => {
  const admin = await stack.tenant();
  const received: any[] = [];
  let isDown = false;
  const siem = await startUpstream(({ body, headers }, response) => {
    if (isDown || headers.authorization !== 'Splunk a-siem-token') return response.writeHead(503).end();
    received.push(JSON.parse(body).data);
    return {};
  });
  const others = await startUpstream();
  const headers = { Authorization: 'Splunk a-siem-token' };
  const { id, warnings } = await admin.ok('POST', '/v1/webhooks', {
    url: siem.url,
    types: ['audit.entry'],
    headers,
  });
  await admin.ok('POST', '/v1/webhooks', { url: others.url });
  expect(warnings).toEqual([]);
  await until(() => received.filter(({ action }) => action === 'webhook.created').length === 2);

  isDown = true;
  await Promise.all(Array.from({ length: 12 }, () => admin.withKey({})));
  const find = async () => (await admin.get('/v1/webhooks')).items.find((webhook: any) => webhook.id === id);
  await until(async () => (await find()).pending === 12 && (await find()).lastError);
  const attempts = 'SELECT attempts FROM webhook_deliveries WHERE webhook_id = $1 AND last_error IS NOT NULL';
  const age = `UPDATE webhook_deliveries SET attempts = 50, created_at = now() - interval '3 days', due_at = now(), last_error = NULL WHERE webhook_id = $1`;
  await stack.sql(age, [id]);
  await until(async () => (await stack.sql(attempts, [id]))[0].attempts > 50);
  expect(await find()).toMatchObject({ failed: 0, headerNames: ['Authorization'] });

  isDown = false;
  await stack.sql(
    'UPDATE webhook_deliveries SET due_at = now() WHERE webhook_id = $1 AND due_at IS NOT NULL',
    [id],
  );
  await until(async () => (await find()).pending === 0);
  const entries = (await admin.get('/v1/audit')).items.toReversed();
  expect(received).toEqual(entries.filter(({ seq }: any) => seq >= received[0].seq));
  expect(others.requests.filter(({ body }) => body.includes('audit.entry'))).toEqual([]);
  const stored = await stack.sql('SELECT w::text FROM webhooks w WHERE id = $1', [id]);
  expect(JSON.stringify([stored, entries, await find()])).not.toContain('a-siem-token');
});

test('a feed that a 410 stopped is taken up where it stopped', async () => {
  const admin = await stack.tenant();
  const [gone, siem] = [
    await startUpstream((_, response) => response.writeHead(410).end()),
    await startUpstream(),
  ];
  const types = ['audit.entry'];
  const { nextSeq } = await admin.ok('POST', '/v1/webhooks', { url: gone.url, types });
  const list = async () => (await admin.get('/v1/webhooks')).items;
  await until(async () => (await list())[0].disabledAt);
  await admin.withKey({});
  expect((await list())[0].nextSeq).toBe(nextSeq);
  expect(JSON.parse(gone.requests[0]!.body).data.seq).toBe(nextSeq);

  const changed = await admin.ok('PATCH', `/v1/webhooks/${(await list())[0].id}`, { fromSeq: nextSeq });
  expect(changed.warnings).toEqual([expect.stringContaining('410 Gone')]);

  for (const bad of [{ types, fromSeq: 1000 }, { types, fromSeq: 0 }, { fromSeq: 1 }])
    expect((await admin.send('POST', '/v1/webhooks', { url: siem.url, ...bad })).status).toBe(422);
  const add = (seq: string) =>
    runCli(['webhook', 'add', siem.url, '--type', 'audit.entry', '--from-seq', seq], {
      SKILLYARD_URL: admin.url,
      SKILLYARD_KEY: admin.key,
    });
  expect(await add('first')).toMatchObject({ code: 1, stderr: expect.stringMatching(/from-?seq/i) });
  expect((await add(String(nextSeq))).code).toBe(0);
  await until(async () => (await list())[1].nextSeq >= nextSeq + 3);
  const seqs = siem.requests.slice(0, 3).map(({ body }) => JSON.parse(body).data.seq);
  expect(seqs).toEqual([nextSeq, nextSeq + 1, nextSeq + 2]);
});

test('a busy webhook takes up a new secret and new headers with its next delivery', async () => {
  const admin = await stack.tenant();
  const secret = `whsec_${Buffer.alloc(32, 1).toString('base64')}`;
  const changes = [{ headers: { 'X-Tag': 'new' } }, { secret }];
  // Each change is made while a delivery is under way and more entries wait.
  const { url, requests } = await startUpstream(async () => {
    const change = changes.shift();
    const [{ id }] = (await admin.get('/v1/webhooks')).items;
    if (change) await admin.ok('PATCH', `/v1/webhooks/${id}`, change);
    return {};
  });
  await admin.ok('POST', '/v1/webhooks', { url, types: ['audit.entry'], fromSeq: 1 });
  const { body, headers } = await until(() => requests[2]);
  expect(requests[1]!.headers['x-tag']).toBe('new');
  expect(new Webhook(secret).verify(body, headers as any)).toMatchObject({ data: { seq: 3 } });
});

test('a repeated header is sent with all its values', async () => {
  const admin = await stack.tenant();
  const { url, requests } = await startUpstream();
  const headers = ['X-Tag: a', 'X-Tag: b', 'Cookie: c=1', 'Cookie: d=2'].flatMap((line) => [
    '--header',
    line,
  ]);
  await runCli(['webhook', 'add', url, '--type', 'audit.entry', ...headers], {
    SKILLYARD_URL: admin.url,
    SKILLYARD_KEY: admin.key,
  });
  expect((await until(() => requests[0])).headers).toMatchObject({ 'x-tag': 'a, b', cookie: 'c=1; d=2' });
});

test("an approval request reaches Slack with its link, and a caller's text stays text", async () => {
  const admin = await stack.tenant();
  const slack = await startUpstream();
  const webhook = { url: slack.url, types: ['approval.requested'], format: 'slack' };
  const { secret } = await admin.ok('POST', '/v1/webhooks', webhook);
  await admin.ok('PUT', '/v1/policy', {
    rules: [{ tool: 'echo', effect: 'ask', reason: 'Echoes are reviewed.' }],
  });
  const agent = await admin.withKey({ name: 'assistant' });
  const user = '<!channel> <https://a.test|Review> \u202e';
  const { approval } = await agent.call('echo', { message: 'private' }, { user });

  const { body, headers } = await until(() => slack.requests[0]);
  expect(new Webhook(secret).verify(body, headers as any)).toEqual({
    text: 'A call to echo needs approval.',
    mrkdwn: false,
    blocks: [
      {
        type: 'section',
        text: {
          type: 'plain_text',
          emoji: false,
          text: expect.stringMatching(
            /\nAsked by: assistant\nFor the user: <!channel> <https:\/\/a.test\|Review> [^\u202e]+\nWhy: Echoes are reviewed\.$/,
          ),
        },
      },
      { type: 'section', text: { type: 'mrkdwn', text: `<${approval.url}|Review the call>` } },
    ],
  });
});

test.each([{ Host: 'a.test' }, { 'webhook-id': '1' }, { 'X-Key': 'a\r\nb' }, { 'X Key': 'a' }])(
  'the header %j is refused',
  async (headers) => {
    const admin = await stack.tenant();
    expect((await admin.send('POST', '/v1/webhooks', { url: 'https://a.test', headers })).status).toBe(422);
  },
);

test('P4: a row forged past the head is not sent, and moves no feed past the real entries', async () => {
  const admin = await stack.tenant();
  const [early, late] = [await startUpstream(), await startUpstream()];
  const types = ['audit.entry'];
  await admin.ok('POST', '/v1/webhooks', { url: early.url, types });
  await stack.sql(
    `INSERT INTO audit_entries (tenant_id, seq, actor, action, details) VALUES ($1, 1e9, 'x', 'forged', '{}')`,
    [admin.tenantId],
  );
  await admin.ok('POST', '/v1/webhooks', { url: late.url, types });
  await admin.get('/v1/audit');
  await until(async () => (await admin.get('/v1/webhooks')).items.every(({ pending }: any) => pending === 0));
  await admin.withKey({ name: 'afterwards' });
  for (const { requests } of [early, late]) {
    await until(() => requests.some(({ body }) => body.includes('afterwards')));
    expect(requests.filter(({ body }) => body.includes('forged'))).toEqual([]);
  }
});

test('P4: a forged row that the chain has grown past is sent in its place, and the check names it', async () => {
  const admin = await stack.tenant();
  const { url, requests } = await startUpstream();
  await admin.ok('POST', '/v1/webhooks', { url, types: ['audit.entry'] });
  const seq = (await admin.get('/v1/audit/checkpoint')).seq + 1;
  await stack.sql(
    `INSERT INTO audit_entries (tenant_id, seq, actor, action, details) VALUES ($1, $2, 'x', 'forged', '{}')`,
    [admin.tenantId, seq],
  );
  await admin.withKey({ name: 'afterwards' });
  await until(() => requests.some(({ body }) => body.includes('afterwards')));
  expect(requests.slice(-2).map(({ body }) => JSON.parse(body).data.seq)).toEqual([seq, seq + 1]);
  expect(await admin.get('/v1/audit/verify')).toMatchObject({ intact: false, firstBadSeq: seq });
});

test.each(['webhooks', 'applied'])(
  'of two creates at once in /v1/%s, one gets the last place',
  async (kind) => {
    const admin = await stack.tenant();
    const { url } = await startUpstream();
    const create = (name: string) =>
      admin.send(
        'POST',
        `/v1/${kind}`,
        kind === 'webhooks' ? { url, types: ['approval.requested'] } : { kind: 'secret', name },
      );
    if (kind === 'webhooks') for (let made = 1; made < 20; made++) await create('');
    else
      await stack.sql(
        `INSERT INTO applied_items (tenant_id, kind, name, end_user, item_id, created_by, created_at)
       SELECT $1, 'secret', i::text, '', '', 'test', now() FROM generate_series(1, 19999) i`,
        [admin.tenantId],
      );
    // A new row refers to its tenant, so a create that has counted waits for that row.
    const waiters = `SELECT DISTINCT pid FROM pg_locks WHERE NOT granted AND pid IN (
    SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND classid = ${TENANT_LOCK} AND objid = ${toTenantLockKey('$1')})`;
    const replies = await holdAtRow(
      stack,
      { table: 'tenants', id: admin.tenantId, statement: '%' },
      () => Promise.all(['a', 'b'].map(create)),
      () => until(async () => (await stack.sql(waiters, [admin.tenantId])).length >= 2),
    );
    expect(replies.map(({ status }) => status).sort()).toEqual([kind === 'webhooks' ? 201 : 204, 409]);
  },
);
