import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, test } from '@jest/globals';
import type { Page } from 'playwright-core';
import { writeFiles } from '../skills/support.js';
import { Stack } from '../support/stack.js';
import { describeInChromium, press, see, useBrowser } from './browser.js';

const stack = Stack.shared();
const PHONE = { viewport: { width: 375, height: 720 } };

const menuLinks = (page: Page) => page.getByRole('navigation').getByRole('link');
const go = (page: Page, name: string) => menuLinks(page).filter({ hasText: name }).click();

function manifest(version: string, description = 'Reads notes.') {
  const endpoint = { id: 'get', method: 'GET', url: 'http://127.0.0.1/notes', description };
  return {
    skill_id: 'notes',
    version,
    description,
    brand: { name: description },
    auth: { type: 'bearer' },
    endpoints: [endpoint],
  };
}

describeInChromium('the console', () => {
  const { blank, signedIn, faults } = useBrowser();

  test('signs in with a key that no script can read, shows what the role may use, and ends with the key', async () => {
    const admin = await stack.tenant();
    const agent = await admin.withKey({});
    const page = await blank();
    const { url } = await admin.ok('POST', '/v1/session/links');
    await page.goto(url.replace('#', 'keys#').replace(/.{4}$/, 'used'));
    await see(page, 'already used or has expired');
    await page.getByLabel('Key', { exact: true }).fill('sky_wrong');
    await page.keyboard.press('Enter');
    await see(page, 'The key is unknown or was revoked.');
    await page.getByLabel('Key', { exact: true }).fill(agent.key);
    await page.keyboard.press('Enter');
    await see(page, 'This key cannot use Keys');
    expect(await menuLinks(page).allTextContents()).toEqual([
      'Calls',
      'Instances',
      'Playground',
      'Runs',
      'Schedules',
    ]);
    expect(
      await page.evaluate('document.cookie + JSON.stringify([localStorage, sessionStorage])'),
    ).not.toMatch(/sky/);

    await go(page, 'Calls');
    await see(page, 'No calls yet');
    await admin.ok('DELETE', `/v1/keys/${agent.keyId}`);
    await page.getByRole('heading', { name: 'Sign in' }).waitFor();
  });

  test('leads from an empty overview through a playground call to its figures and its record', async () => {
    const admin = await stack.tenant();
    const page = await signedIn(admin);
    expect(page.url()).not.toContain('link');
    await page.getByRole('link', { name: 'Try the playground' }).click();
    await page.getByLabel('expression').fill('6 * 7');
    await press(page, 'Call');
    await see(page.getByRole('region', { name: 'Result' }), '6 * 7 = 42');
    await go(page, 'Overview');
    await page
      .getByRole('region', { name: 'Busiest tools' })
      .getByRole('link', { name: 'calculate' })
      .click();
    await page.waitForURL('**/calls?tool=calculate');

    await admin.call('echo', { message: 'filtered out' });
    await admin.call('calculate', { expression: '1 + 1' });
    await see(page, '1 + 1');
    expect(await page.locator('tbody tr').count()).toBe(2);
    await page.getByRole('link', { name: 'calculate' }).first().click();
    await see(page.getByRole('region', { name: 'Timeline' }), 'Succeeded');
  });

  test('a rule is replayed and saved, and the calls it holds are decided on a phone', async () => {
    const admin = await stack.tenant();
    await admin.call('echo', { message: 'before' });
    const editor = await signedIn(admin, 'policy');
    await press(editor, 'Add a rule');
    await editor.getByLabel('Tools', { exact: true }).fill('echo');
    await press(editor, 'Replay recent calls');
    await see(editor, '1 of 1 recent call would be decided otherwise');
    await press(editor, 'Save');
    await editor.getByRole('combobox', { name: 'Version' }).waitFor();

    const good = await admin.call('echo', { message: 'good\u202etxt' }, { waitMs: 0 });
    const bad = await admin.call('echo', { message: 'bad' }, { waitMs: 0 });
    const page = await signedIn(await admin.withKey({ role: 'reviewer' }), `approvals/${good.id}`, PHONE);
    expect(page.url()).toBe(good.approval.url);
    await see(page, 'good⟨U+202E⟩txt');
    await press(page, 'Approve');
    expect((await admin.ended(good)).status).toBe('succeeded');

    await page.goto(`${stack.url}/console/approvals`);
    await page.getByLabel('Reason').fill('Not today.');
    await press(page, 'Reject');
    expect(await admin.ended(bad)).toMatchObject({ status: 'rejected', approval: { reason: 'Not today.' } });
    await see(page, 'A reviewer rejected the call: Not today.');
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(PHONE.viewport.width);
  });

  test("shows a program's calls as a tree, and keeps the program as a skill", async () => {
    const admin = await stack.tenant();
    const code = `await tools.datetime();
await tools.run_code({ code: 'await tools.calculate({ expression: "6 * 7" })' });
await tools.nothing().catch(() => console.log('There is no such tool.'));
return { done: true };`;
    const { id } = await admin.call('run_code', { code }, { waitMs: 50_000 });
    const page = await signedIn(admin, `calls/${id}`);
    await press(page, 'Calls that run_code made');
    await page.getByRole('listitem').getByRole('listitem').getByRole('link', { name: 'calculate' }).waitFor();
    await press(page, 'Keep as a skill');
    await page.getByLabel('Name').fill('answer');
    await page.getByLabel('What it does').fill('Works it out.');
    await press(page, 'Send for review');
    await see(page, 'program.ts');
    expect((await admin.get('/v1/drafts')).items).toMatchObject([{ name: 'answer', evidence: { call: id } }]);
  });

  test('searches and exports the audit chain, and tells an intact one from an edited one', async () => {
    const admin = await stack.tenant();
    await admin.withKey({ name: 'needle' });
    const page = await signedIn(admin, 'audit');
    await page.getByLabel('Search').fill('NEEDLE');
    await page.getByText('session.opened').waitFor({ state: 'detached' });
    await press(page, 'Export');
    const [download] = await Promise.all([page.waitForEvent('download'), page.getByText('CSV:').click()]);
    expect((await text(await download.createReadStream())).trim().split('\r\n')).toEqual([
      expect.stringContaining('"action"'),
      expect.stringContaining('needle'),
    ]);

    await press(page, 'Check the chain');
    await see(page, 'The chain is intact');
    await stack.sql(`UPDATE audit_entries SET actor = 'nobody' WHERE tenant_id = $1 AND seq = 2`, [
      admin.tenantId,
    ]);
    await press(page, 'Check the chain');
    await see(page, 'The chain is broken at entry 2');
  });

  test('installs an uploaded skill, sets its secret, compares its versions and rolls back', async () => {
    const admin = await stack.tenant();
    await admin.install({ 'manifest.json': JSON.stringify(manifest('1.0.0'), null, 2) });
    const page = await signedIn(admin, 'skills');
    const dialog = page.getByRole('dialog');
    const upload = async (content: string) => {
      const file = { name: 'manifest.json', mimeType: 'application/json', buffer: Buffer.from(content) };
      await dialog.locator('input[type=file]').first().setInputFiles(file);
      await press(dialog, 'Install');
    };
    await press(page, 'Upload a skill');
    await page.getByRole('combobox', { name: 'Repeatable' }).click();
    await page.getByRole('option', { name: 'Yes' }).click();
    await upload('{"skill_id": ');
    await see(dialog.getByRole('alert'), 'manifest.json');
    await upload(JSON.stringify(manifest('2.0.0'), null, 2));
    await dialog.getByRole('link', { name: 'notes' }).click();

    await press(page, 'Set it');
    await dialog.getByLabel('Value *').fill('hunter2-token');
    await press(dialog, 'Save');
    await page.getByText('The secret notes is not set').waitFor({ state: 'detached' });
    await press(page, 'Compare');
    await see(dialog, /^\+\s+"version": "2.0.0",$/);
    await page.keyboard.press('Escape');
    await press(page, 'Roll back');
    await press(dialog, 'Roll back');
    await see(page.getByRole('region', { name: 'Details' }), '1.0.0');
    expect(await admin.get('/v1/skills/notes')).toMatchObject({
      version: '1.0.0',
      missingSecrets: [],
      enabled: true,
      repeatable: true,
    });
  });

  test("uploads a folder without its .env, and keeps one provider's address from another", async () => {
    const admin = await stack.tenant();
    await admin.ok('PUT', '/v1/model', { provider: 'openai', model: 'm', baseUrl: 'http://127.0.0.1:1/v1' });
    const folder = mkdtempSync(join(tmpdir(), 'notes-'));
    writeFiles(folder, { 'manifest.json': JSON.stringify(manifest('1.0.0')), '.env': 'KEY=real' });
    const page = await signedIn(admin, 'skills');
    await press(page, 'Upload a skill');
    await page.locator('input[webkitdirectory]').setInputFiles(folder);
    const [upload] = await Promise.all([
      page.waitForRequest((request) => request.method() === 'POST'),
      press(page.getByRole('dialog'), 'Install'),
    ]);
    rmSync(folder, { recursive: true });
    expect(Object.keys(upload.postDataJSON().files)).toEqual([`${basename(folder)}/manifest.json`]);

    await page.goto(`${stack.url}/console/model`);
    expect(await page.getByLabel('Base URL').inputValue()).toBe('http://127.0.0.1:1/v1');
    await page.getByRole('combobox', { name: 'Provider' }).click();
    await page.getByRole('option', { name: 'Anthropic' }).click();
    expect(await page.getByLabel('Base URL').inputValue()).toBe('');
  });

  test('shows what a marketplace skill can reach before installing it', async () => {
    const admin = await stack.tenant();
    const page = await signedIn(admin, 'marketplace');
    await press(page.getByRole('article').filter({ hasText: 'github_issues' }), 'Review and install');
    await see(page.getByRole('dialog'), 'api.github.com');
    expect((await admin.get('/api/marketplace/installed')).skills).toEqual([]);
    await page.getByRole('combobox', { name: 'Enabled' }).click();
    await page.getByRole('option', { name: 'No' }).click();
    await press(page, 'Install');
    await see(page, 'Installed 1.0.0');
    expect(await admin.get('/v1/skills/github_issues')).toMatchObject({
      version: '1.0.0',
      enabled: false,
      repeatable: false,
    });
  });

  test('shows a hostile string as text on every page, and runs no script that it did not ship', async () => {
    const hostile = '<img src=x onerror=alert(1)><script>alert(2)</script>';
    const admin = await stack.tenant();
    await admin.install({ 'manifest.json': manifest('1.0.0', hostile) });
    await admin.call('create_reminder', { text: hostile });
    const agent = await admin.withKey({ name: hostile });
    const call = await agent.call('echo', { message: hostile }, { user: hostile, session: hostile });
    await admin.ok('PUT', '/v1/policy', { rules: [{ tool: 'echo', effect: 'ask', reason: hostile }] });
    await agent.call('echo', { message: hostile }, { waitMs: 0 });

    const page = await signedIn(admin);
    const showsIt = ['Calls', 'Approvals', 'Audit', 'Skills', 'Schedules', 'Keys'];
    for (const label of await menuLinks(page).locator('.mantine-NavLink-label').allTextContents()) {
      await go(page, label);
      await page.getByRole('heading', { level: 1, name: label }).waitFor();
      if (showsIt.includes(label)) await see(page, hostile);
      await page.getByRole('status', { name: 'Loading' }).first().waitFor({ state: 'detached' });
      expect(await page.locator('main :is(img, script, [role=alert])').count()).toBe(0);
    }
    for (const path of ['skills/notes', `calls/${call.id}`]) {
      await page.goto(`${stack.url}/console/${path}`);
      await see(page, hostile);
      expect(await page.locator('main :is(img, script)').count()).toBe(0);
    }

    expect(faults).toEqual([]);
    // Even a script from this origin, as an artifact would be, needs the page's nonce.
    await expect(page.addScriptTag({ url: '/docs/swagger-ui-init.js' })).rejects.toThrow();
    expect(faults.splice(0).join()).toContain('script-src');
  });

  test('the operator makes a tenant, and sees workers, the registry and the queues', async () => {
    const page = await signedIn(stack.operator, 'tenants');
    expect(await menuLinks(page).allTextContents()).toEqual([
      'Tenants',
      'Workers',
      'Registry',
      'Audit',
      'Skills',
    ]);
    await press(page, 'Create a tenant');
    await page.getByRole('dialog').getByLabel('Slug').fill('made-in-console');
    await page.keyboard.press('Enter');
    await see(page, /^sky_/);
    await press(page, 'Done');
    await go(page, 'Registry');
    await page.getByText('Approved', { exact: true }).click();
    await page.getByRole('region', { name: 'github_issues' }).waitFor();
    await go(page, 'Workers');
    await page.getByRole('link', { name: 'Queue dashboard' }).click();
    await see(page, 'sandbox.PRIVILEGED');
  });
});
