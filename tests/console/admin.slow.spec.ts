import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { afterAll, expect, test } from '@jest/globals';
import { strToU8, zipSync } from 'fflate';
import type { Locator, Page } from 'playwright-core';
import { unpack } from '../../libs/shared/formats/src/index.js';
import { httpSkill, install, packFiles } from '../marketplace/publisher.js';
import { writeFiles } from '../skills/support.js';
import { Stack, uniqueName } from '../support/stack.js';
import { startMcpServer } from '../mcp/support.js';
import { until } from '../support/until.js';
import { startUpstream } from '../support/upstream.js';
import { describeInChromium, press, see, useBrowser } from './browser.js';

const stack = Stack.shared();
const scratch = mkdtempSync(join(tmpdir(), 'skillyard-admin-'));
afterAll(() => rmSync(scratch, { recursive: true }));

const open = (page: Page, path: string) => page.goto(`${stack.url}/console/${path}`);
const row = (page: Page, words: string) => page.getByRole('row').filter({ hasText: words });
const choose = (dialog: Locator, input: string, name: string, content: Uint8Array | string) =>
  dialog.locator(`input[name=${input}]`).setInputFiles({ name, mimeType: '', buffer: Buffer.from(content) });
const manifest = (name: string, version: string, extra: object = {}) =>
  JSON.stringify(httpSkill(name, 'https://api.notes.test/', { version, ...extra })['manifest.json']);

function makeFolder(files: Record<string, string>) {
  const folder = mkdtempSync(join(scratch, 'skill-'));
  writeFiles(folder, files);
  return folder;
}

describeInChromium("the console's admin", () => {
  const { signedIn } = useBrowser();

  test('adds and tests a webhook and reads its deliveries, and is asked for the key of a new model address', async () => {
    const admin = await stack.tenant();
    const [reviews, siem] = [await startUpstream(), await startUpstream()];
    await admin.ok('POST', '/v1/webhooks', { url: reviews.url, types: ['draft.created'] });
    await admin.ok('PUT', '/v1/model', {
      provider: 'openai',
      model: 'm',
      baseUrl: 'https://a.test/',
      apiKey: 'k',
    });
    const page = await signedIn(admin, 'webhooks');
    await see(page, 'Never');
    await press(page, 'Send a test');
    await see(page, 'The test was delivered: HTTP 200');
    await row(page, 'draft.created').locator('time').waitFor();
    await press(page, 'Deliveries');
    await see(row(page, 'webhook.test'), 'Delivered');
    await page.keyboard.press('Escape');

    await press(page, 'Add a webhook');
    await page.getByLabel('Address').fill(siem.url);
    await page.getByLabel('Event types').fill('audit.entry');
    await page.getByLabel('First audit entry').fill('2');
    await page.getByLabel('Headers').fill('Authorization: Splunk a-token');
    await press(page, 'Add');
    const { body, headers } = await until(() => siem.requests[0]);
    expect([JSON.parse(body).data.seq, headers.authorization]).toEqual([2, 'Splunk a-token']);
    await press(page, 'Done');
    await press(row(page, 'audit.entry'), 'Edit');
    await page.getByRole('dialog').getByLabel('Event types').fill('audit.entry, call.finished');
    await press(page, 'Save');
    await see(page, 'The webhook is changed.');
    expect((await admin.get('/v1/webhooks')).items[1]).toMatchObject({
      types: ['audit.entry', 'call.finished'],
      headerNames: [expect.stringMatching(/authorization/i)],
    });

    await open(page, 'model');
    await page.getByPlaceholder('Keep the stored one').waitFor();
    await page.getByLabel('Base URL').fill('https://b.test/');
    await press(page, 'Save');
    await page.locator('input[name=apiKey]:user-invalid').waitFor();
    await page.getByLabel('This address needs no key').check();
    await press(page, 'Save');
    await see(page, 'no key is sent to b.test');

    await page.getByLabel('This address needs no key').waitFor({ state: 'detached' });
    await admin.ok('PUT', '/v1/model', { provider: 'openai', model: 'theirs', baseUrl: 'https://b.test/' });
    await press(page, 'Save');
    await see(page, /^\+\s+"model": "theirs"/);
  });

  test("imports a client's file, and is told where its credential will go", async () => {
    const admin = await stack.tenant();
    const { url } = await startMcpServer([{ name: 'ping' }], (token) => token === 'a-typed-token');
    const servers = {
      up: { url, headers: { Authorization: 'Bearer ${input:token}' } },
      boxed: { command: 'docker' },
    };
    const page = await signedIn(admin, 'skills');
    await press(page, 'Import MCP servers');
    await page.locator('input[type=file]').setInputFiles({
      name: 'old.json',
      mimeType: 'application/json',
      buffer: Buffer.from('"é"', 'latin1'),
    });
    await see(page, 'old.json is not UTF-8');
    const buffer = Buffer.from(`\ufeff// Ours\r\n${JSON.stringify({ servers })}`);
    await page
      .locator('input[type=file]')
      .setInputFiles({ name: 'mcp.json', mimeType: 'application/json', buffer });
    await page.getByLabel('token', { exact: true }).fill('a-typed-token');
    await see(page, 'is kept as the secret up_Authorization');
    await press(page, 'Import');
    await page.getByText('installed', { exact: true }).waitFor();
    await see(page, 'It runs a container');
    expect((await admin.call('up__ping')).status).toBe('succeeded');
  });

  test('makes one key with a double click, creates an agent and a task, and sees them end with their key', async () => {
    const admin = await stack.tenant();
    await admin.ok('PUT', '/v1/policy', { rules: [{ tool: 'datetime', effect: 'ask' }] });
    const maker = await signedIn(await admin.withKey({ role: 'admin', name: 'deputy' }), 'agents');
    await press(maker, 'Create an agent');
    await maker.getByLabel('Name').fill('scout');
    await press(maker, 'Create');
    await see(row(maker, 'scout'), 'active');
    await open(maker, 'schedules');
    await press(maker, 'Create a schedule');
    await maker.getByLabel('Name').fill('clock');
    await maker.getByRole('combobox', { name: 'Tool' }).fill('datet');
    await maker.getByRole('option', { name: 'datetime' }).click();
    await maker.getByLabel('Repeat').fill('often');
    await press(maker, 'Create');
    await see(maker, 'Repeat: "often" is not an interval');
    await maker.getByLabel('Repeat').fill('2h');
    await press(maker, 'Create');
    await see(row(maker, 'clock'), 'active');
    await stack.sql('UPDATE schedules SET due_at = now() WHERE tenant_id = $1', [admin.tenantId]);
    await see(row(maker, 'clock'), 'waiting');

    const page = await signedIn(admin, 'keys');
    const dialog = page.getByRole('dialog');
    await press(page, 'Create a key');
    await dialog.getByLabel('Name').fill('twice');
    await dialog.getByLabel('Tools').fill('shell');
    await dialog.getByRole('button', { name: 'Create', exact: true }).dblclick();
    await see(dialog, "above this key's maxTier");
    const key = await dialog.getByText(/^sky_/).innerText();
    await press(dialog, 'Done');
    await see(row(page, 'twice'), `${key.slice(0, 10)}…`);
    await row(page, 'twice').locator('time').waitFor();
    expect((await admin.get('/v1/keys')).items.filter(({ name }: any) => name === 'twice')).toHaveLength(1);
    await press(row(page, 'twice'), 'Edit');
    await dialog.getByLabel('Tools').fill('');
    await dialog.getByLabel('Expires').fill('2999-01-01T12:00');
    await press(dialog, 'Save');
    await see(page, 'twice is changed.');
    expect((await admin.get('/v1/keys')).items.find(({ name }: any) => name === 'twice')).toMatchObject({
      maxTier: 'CONTROLLED',
      tools: null,
      expiresAt: expect.stringMatching(/^2999-/),
    });

    await press(page.getByRole('row', { name: /^deputy / }), 'Revoke');
    await see(dialog, 'This also ends 1 agent and 1 schedule');
    await press(dialog, 'Revoke');
    await see(page, 'deputy is revoked, which ended 1 agent and 1 schedule.');
    await open(page, 'agents');
    await see(row(page, 'scout'), /^ended$/);
    await open(page, 'schedules');
    await see(row(page, 'clock'), 'stopped');
  });

  test('is told what an upload did and what its skill lacks, and is asked before a secret is replaced', async () => {
    const admin = await stack.tenant();
    const page = await signedIn(admin);
    await page.addInitScript('delete Uint8Array.prototype.toBase64');
    await open(page, 'skills');
    const dialog = page.getByRole('dialog');
    const upload = async (name: string, content: Uint8Array | string, outcome: string) => {
      await press(page, 'Upload a skill');
      await choose(dialog, 'files', name, content);
      await press(dialog, 'Install');
      await see(dialog, outcome);
    };
    await upload(
      'notes.tar',
      gunzipSync(await packFiles({ 'manifest.json': manifest('notes', '1') })),
      'with 1 usable tool',
    );
    await press(dialog, 'Done');
    await admin.ok('PATCH', '/v1/skills/notes', { enabled: false });
    await upload(
      'notes.whl',
      zipSync({ 'manifest.json': strToU8(manifest('notes', '2')) }),
      'Installed, but it is disabled',
    );
    await see(dialog, 'It replaced version 1');
    await press(dialog, 'Done');
    const unusable = { endpoints: [{ id: 'get', method: 'WS_EXECUTE', url: 'daemon://x' }] };
    await upload('manifest.json', manifest('idle', '1', unusable), 'it has no usable tool');
    await press(dialog, 'Done');
    await upload('bad.zip', 'PK, and no more', 'The archive cannot be read');
    const folder = makeFolder({ 'manifest.json': manifest('tides', '1', { auth: { type: 'bearer' } }) });
    await dialog.locator('input[name=folder]').setInputFiles(folder);
    await press(dialog, 'Install');
    await see(dialog, 'It needs the secret tides');
    await press(dialog, 'Done');

    await admin.ok('PUT', '/v1/secrets/tides', { value: 'old', hosts: ['other.test'] });
    await page.getByLabel('Search').fill('tides__get');
    await page.getByRole('link', { name: 'notes' }).waitFor({ state: 'detached' });
    await page.getByRole('link', { name: 'tides' }).click();
    await see(page, 'It is bound to other.test');
    await press(page, 'Set it');
    await dialog.getByLabel('Value *').fill('new');
    await see(dialog, 'This replaces the value');
    await press(dialog, 'Save');
    await dialog.locator('input[type=checkbox]:user-invalid').check();
    await press(dialog, 'Save');
    await see(page, 'tides is replaced. It may be sent to api.notes.test.');
    await page.getByText('Not ready').first().waitFor({ state: 'detached' });
  });

  test('publishes without sending the private key, reads a rejection, and hears of a withdrawal', async () => {
    const [admin, name] = [await stack.tenant(), uniqueName()];
    const page = await signedIn(admin, 'publishing');
    const dialog = page.getByRole('dialog');
    const sent: string[] = [];
    page.on('request', (request) => sent.push(request.url() + request.postData()));
    await press(page, 'Set a signing key');
    await press(dialog, 'Register');
    const [download] = await Promise.all([
      page.waitForEvent('download'),
      page.getByText('Save publisher.pem').click(),
    ]);
    const pem = await text(await download.createReadStream());
    await press(dialog, 'Done');

    const submit = async (version: string, more: Record<string, string>) => {
      const folder = makeFolder({ 'manifest.json': manifest(name, version), ...more });
      await dialog.locator('input[name=folder]').setInputFiles(folder);
      await choose(dialog, 'key', 'publisher.pem', pem);
      await press(dialog, 'Sign and submit');
    };
    const decide = async (version: string, verdict: string, notes?: string) => {
      await see(row(page, `${name} ${version}`), 'Waiting');
      const [item] = (await admin.get('/api/v1/publisher/submissions')).items;
      return stack.operator.ok('POST', `/api/v1/review/${item.id}/${verdict}`, { notes });
    };
    await press(page, 'Publish a skill');
    await submit('1.0.0', { 'copy.pem': pem });
    await see(dialog, "is among the skill's files");
    await submit('1.0.0', { 'copy.pem': pem, '.feralignore': '*.pem', '.env': 'A=b' });
    const { sha256 } = await decide('1.0.0', 'approve');
    const { bytes } = await admin.send('GET', `/api/v1/blobs/${sha256}`);
    const files = await unpack(bytes, { maxBundleFiles: 9, maxUnpackedBytes: 9999 });
    expect([...files.keys()].sort()).toEqual(['.feralignore', 'manifest.json']);
    expect(gunzipSync(bytes).toString()).not.toContain('A=b');
    await press(page, 'Publish a skill');
    await submit('2.0.0', {});
    const { id } = await decide('2.0.0', 'reject', 'Say what it reads.');
    expect(sent.join()).not.toContain(pem.split('\n')[1]);
    await page.reload();
    await see(row(page, 'Rejected'), 'Say what it reads.');

    await open(page, `marketplace?q=${name}`);
    await press(page, 'Review and install');
    await see(dialog, 'api.notes.test');
    await stack.sql('UPDATE install_tokens SET expires_at = now() WHERE tenant_id = $1', [admin.tenantId]);
    await press(dialog, 'Install');
    await press(dialog, 'Preview again');
    await press(dialog, 'Install');
    await see(dialog, 'with 1 usable tool');

    await stack.operator.ok('POST', `/api/v1/review/${id}/approve`);
    await install(admin, name);
    await stack.operator.ok('POST', `/api/v1/review/${id}/quarantine`);
    await page.reload();
    await see(page, `${name} 2.0.0 was withdrawn`);
    await see(page.getByRole('article'), 'Installed 2.0.0, withdrawn');
    expect(await page.getByRole('article').getByRole('button').count()).toBe(0);
  });
});
