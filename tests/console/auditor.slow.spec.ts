import { text } from 'node:stream/consumers';
import { expect, test } from '@jest/globals';
import type { Page } from 'playwright-core';
import type { Api } from '../support/api.js';
import { Stack } from '../support/stack.js';
import { until } from '../support/until.js';
import { startUpstream } from '../support/upstream.js';
import { describeInChromium, see, useBrowser } from './browser.js';

const stack = Stack.shared();

const attempt = (api: Api, tool: string, args: object = {}) => api.send('POST', '/v1/calls', { tool, args });
const countRows = (page: Page, count: number) =>
  until(async () => (await page.locator('tbody tr').count()) === count);

describeInChromium('the console, for an auditor', () => {
  const { blank, signedIn } = useBrowser();

  test('leads from the audit chain to all that a key did between two dates, and exports that', async () => {
    const admin = await stack.tenant();
    const agent = await admin.withKey({ name: 'billing-bot' });
    await admin.ok('PUT', '/v1/policy', {
      rules: [{ tool: 'calculate', effect: 'deny', reason: 'No sums.' }],
    });
    await admin.call('echo', { message: 'of another key' });
    await agent.call('datetime', { tz: 'Nowhere' });
    await attempt(agent, 'calculate', { expression: '1' });
    const { createdAt } = await agent.call('echo', { message: 'unaudited' });
    const timezoneId = 'Pacific/Auckland';
    const today = new Date(createdAt).toLocaleDateString('sv', { timeZone: timezoneId });

    const page = await signedIn(await admin.withKey({ role: 'reviewer' }), 'audit', { timezoneId });
    await page.getByLabel('Entry number').fill('#1');
    await countRows(page, 1);
    await see(page, 'tenant.created');
    await page.getByRole('button', { name: 'Clear filters' }).click();
    await page.getByRole('combobox', { name: 'Key' }).click();
    await page.getByRole('option', { name: 'billing-bot' }).click();
    await page.getByLabel('Until', { exact: true }).fill(today);
    await see(page, 'call.refused');
    await countRows(page, 1);
    await see(page.getByRole('note'), 'leave out the calls of unaudited tiers');

    await page.getByRole('link', { name: "See this key's calls" }).click();
    await see(page, 'No sums.');
    await see(page, /time ?zone/i);
    await countRows(page, 3);
    expect(await page.getByLabel('Until', { exact: true }).inputValue()).toBe(today);
    const exportRows = async () => {
      const [file] = await Promise.all([page.waitForEvent('download'), page.getByText('Export CSV').click()]);
      return (await text(await file.createReadStream())).trim().split('\r\n').slice(1);
    };
    expect(await exportRows()).toEqual(
      ['succeeded', 'refused', 'failed'].map((status) => expect.stringContaining(`"${status}"`)),
    );

    const filtered = page.url();
    await page.getByRole('link', { name: 'calculate' }).click();
    await see(page.getByRole('region', { name: 'Why nothing ran' }), 'policy_denied');
    await page.getByRole('main').getByRole('link', { name: 'Calls', exact: true }).click();
    await page.waitForURL(filtered);

    await page.getByLabel('From', { exact: true }).pressSequentially('01012999');
    await see(page, 'No call matches');
    expect(await exportRows()).toEqual([]);
  });

  test('counts refusals, finds a rare tool that always fails, and replays what was denied', async () => {
    const admin = await stack.tenant();
    await admin.ok('PUT', '/v1/policy', { rules: [{ tool: 'echo', effect: 'deny' }] });
    await attempt(admin, 'echo', { message: 'denied' });
    await attempt(admin, 'echo');
    await admin.call('datetime', { tz: 'Nowhere' });
    await stack.sql(
      `INSERT INTO call_counts SELECT $1, 'minute', date_trunc('minute', now()), 'busy' || n, 'SAFE', 8, 2, 0
       FROM generate_series(1, 21) n`,
      [admin.tenantId],
    );
    const page = await signedIn(admin);
    await see(page.getByRole('region', { name: 'Most often failed or refused' }), 'datetime');
    await see(page.getByRole('group', { name: 'Refused', exact: true }), /^2$/);
    await see(page.getByRole('group', { name: 'Failed or refused' }), '6.7%');

    await page.goto(`${stack.url}/console/policy`);
    await page.getByRole('button', { name: /^Remove/ }).click();
    await page.getByRole('button', { name: 'Replay recent calls' }).click();
    await see(page, '1 of 2 recent calls would be decided otherwise');
    await see(page, '(refused)');
  });

  test('stays live with older calls shown, and follows a running call until it is cancelled', async () => {
    await stack.waitForSandboxStatus();
    const admin = await stack.tenant();
    await Promise.all(Array.from({ length: 55 }, () => attempt(admin, 'echo')));
    const page = await signedIn(await admin.withKey({ role: 'admin', name: 'on-call' }), 'calls');
    await page.getByRole('button', { name: 'Show older' }).click();
    await countRows(page, 55);
    await admin.call('shell', { command: 'echo $((6 * 7)) so far; sleep 100' }, { waitMs: 0 });
    await page.getByRole('link', { name: 'shell' }).click();
    await see(page.getByRole('log'), '42 so far');

    const posts: string[] = [];
    page.on('request', (request) => request.method() === 'POST' && posts.push(request.url()));
    await page.getByRole('button', { name: 'Cancel' }).dblclick();
    await see(page.getByRole('region', { name: 'Timeline' }), 'Cancelled by on-call');
    await see(page, /^Cancelled\.$/);
    expect(await page.locator('.mantine-Notification-root').count()).toBe(1);
    expect(posts).toHaveLength(1);
  });

  test('the queue dashboard asks for a key, and shows the backlog that Workers shows', async () => {
    const admin = await stack.tenant();
    const upstream = await startUpstream(() => undefined);
    const endpoints = [{ id: 'get', url: upstream.url, description: 'Never answers' }];
    await admin.install({ 'manifest.json': { skill_id: 'slow', description: 'Slow', endpoints } });
    // One tenant may run 192 at once.
    const calls = await Promise.all(
      Array.from({ length: 200 }, () => admin.call('slow__get', {}, { waitMs: 0, timeoutMs: 100_000 })),
    );
    const [{ tier }] = calls;
    const name = `in-process.${tier}`;
    const { jobs } = await until(async () => {
      const { queues } = await stack.operator.get(`/queues/api/queues?activeQueue=${name}&status=waiting`);
      const depth = (await stack.operator.get('/v1/stats/queues')).items.find(
        (row: any) => row.tier === tier,
      );
      const ofTier = queues.filter((queue: any) => queue.name.endsWith(tier));
      const sum = (state: string) =>
        ofTier.reduce((total: number, { counts }: any) => total + counts[state], 0);
      expect([sum('waiting'), sum('active')]).toEqual([depth.queued, depth.running]);
      return depth.running >= 192 && queues.find((queue: any) => queue.name === name);
    });
    const waiting = jobs.filter(({ data }: any) => data.tenantId === admin.tenantId);
    expect(waiting).toHaveLength(8);

    const page = await blank();
    await page.goto(`${stack.url}/queues`);
    await page.getByLabel('Key', { exact: true }).fill(stack.operator.key);
    await page.keyboard.press('Enter');
    await page.getByRole('link', { name: 'Queue dashboard' }).waitFor();
    await page.goto(`${stack.url}/queues/queue/${name}/${waiting[0].id}`);
    await see(page, admin.tenantId);
    upstream.close();
  });
});
