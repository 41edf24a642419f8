import { expect, test } from '@jest/globals';
import { Stack } from '../support/stack.js';
import { describeInChromium, press, see, useBrowser } from './browser.js';

const stack = Stack.shared();

describeInChromium('editing in the console', () => {
  const { signedIn } = useBrowser();

  test("a policy's faults stand beside their fields, and its draft outlives a visit and a conflict", async () => {
    const admin = await stack.tenant();
    await admin.call('echo', { message: 'before' });
    const page = await signedIn(admin, 'policy');
    await press(page, 'Add a rule');
    const rule = page.getByRole('region', { name: 'Rule 1' });
    const [tools, perHour] = [rule.getByLabel('Tools', { exact: true }), rule.getByLabel('Calls an hour')];
    await rule.getByPlaceholder('20 if PRIVILEGED').fill('0');
    await press(page, 'Save');
    await see(rule, 'Tools: is required');
    await see(rule, 'Calls an hour: must be at least 1');
    await tools.fill('echo');
    await perHour.fill('2.5');
    await press(page, 'Save');
    await see(rule, 'Calls an hour: must be a whole number');
    expect(await page.getByRole('alert').count()).toBe(0);

    await perHour.fill('5');
    await press(page, 'Replay recent calls');
    await page.getByRole('link', { name: 'echo' }).click();
    await page.getByRole('region', { name: 'Timeline' }).waitFor();
    await admin.ok('PUT', '/v1/policy', { rules: [{ tool: 'shell', effect: 'deny' }] });
    await page.goBack();
    await see(page, 'would be decided otherwise');
    await press(page, 'Save');
    await see(page, /^\+\s+"tool": "shell",$/);
    expect((await admin.get('/v1/policy')).version).toBe(1);

    await page.getByLabel('Save my edit over it').check();
    await press(page, 'Save');
    await see(page, 'Saved as version 2.');
    expect((await admin.get('/v1/policy')).rules).toEqual([{ tool: 'echo', effect: 'ask', perHour: 5 }]);
  });

  test("a tenant's settings show their defaults, and keep another operator's change", async () => {
    const { tenantId } = await stack.tenant();
    const path = `/v1/tenants/${tenantId}`;
    const { defaultLimits } = await stack.operator.get(path);
    const page = await signedIn(stack.operator, 'tenants');
    await press(page.getByRole('row').filter({ hasText: tenantId }), 'Settings');
    const dialog = page.getByRole('dialog');
    const warm = dialog.getByLabel('Warm sandboxes');
    expect(await warm.getAttribute('placeholder')).toBe(`Default: ${defaultLimits.warmSandboxes}`);
    await warm.fill('2.5');
    await press(dialog, 'Save');
    await see(dialog, 'Warm sandboxes: must be a whole number');

    const privateHosts = [{ host: 'db.internal', tools: ['echo'] }];
    await stack.operator.ok('PATCH', path, { privateHosts });
    await warm.fill('3');
    await dialog.getByLabel('Longest timeout, seconds').fill('600');
    await press(dialog, 'Save');
    await see(dialog, /^\+\s+"host": "db.internal",$/);
    await dialog.getByLabel('Save my edit over it').check();
    await press(dialog, 'Save');
    await see(page, 'Saved the settings');
    expect(await stack.operator.get(path)).toMatchObject({
      privateHosts,
      limits: { warmSandboxes: 3, maxTimeoutMs: 600_000 },
    });
  });

  test('the playground keeps its arguments as JSON and across pages, and a double click calls once', async () => {
    const admin = await stack.tenant();
    const page = await signedIn(admin, 'playground?tool=echo');
    const [json, asJson] = [page.getByLabel('Arguments'), page.getByRole('switch', { name: 'As JSON' })];
    await page.getByLabel('message').fill('one');
    await asJson.click();
    expect(JSON.parse(await json.inputValue())).toEqual({ message: 'one' });
    await json.fill('{"message": "two", "extra": 1}');
    await asJson.click();
    await see(page, 'no field that can hold this "extra"');
    await json.fill('{"message": "two"}');
    await asJson.click();
    await page.getByLabel('Session').fill('chat-1');
    await page.getByRole('button', { name: 'Call', exact: true }).dblclick({ delay: 100 });
    await page.getByRole('link', { name: 'Open the call' }).click();
    await page.getByRole('region', { name: 'Timeline' }).waitFor();
    await page.goBack();
    expect(await page.getByLabel('message').inputValue()).toBe('two');
    expect((await admin.get('/v1/calls')).items).toMatchObject([
      { session: 'chat-1', args: { message: 'two' } },
    ]);
  });

  test('a double Enter makes one key and leaves it on screen, and a phone unfolds its hidden columns', async () => {
    const admin = await stack.tenant();
    const page = await signedIn(admin, 'keys', { viewport: { width: 390, height: 720 } });
    await press(page, 'Create a key');
    await page.getByRole('dialog').getByLabel('Name').fill('ci\u3164bot');
    await page.keyboard.press('Enter');
    await page.keyboard.press('Enter');
    await see(page.getByRole('dialog'), /^sky_/);
    await press(page, 'Done');
    expect((await admin.get('/v1/keys')).items).toHaveLength(2);
    await press(page.getByRole('row').filter({ hasText: 'ci⟨U+3164⟩bot' }), 'More columns');
    await see(page.getByRole('definition'), 'CONTROLLED');
  });

  test('a tab stops when another tab signs in with another key, and goes on once its key is back', async () => {
    const [admin, other] = [await stack.tenant(), await stack.tenant()];
    const page = await signedIn(admin, 'playground?tool=echo');
    await page.getByLabel('message').fill('typed');
    const [tab] = await Promise.all([page.waitForEvent('popup'), page.evaluate('void open()')]);
    await tab.goto((await other.ok('POST', '/v1/session/links')).url);
    await see(page, `of ${(await other.get('/v1/me')).tenant.slug}`);
    expect(await page.getByRole('navigation').count()).toBe(0);
    await see(tab, 'This link signed you in to another tenant');
    expect(await tab.getByRole('navigation').count()).toBe(0);
    await press(tab, `Continue as ${(await other.get('/v1/me')).tenant.slug}`);
    await tab.getByRole('navigation').first().waitFor();
    await tab.goto((await admin.ok('POST', '/v1/session/links')).url);
    expect(await page.getByLabel('message').inputValue()).toBe('typed');
  });
});
