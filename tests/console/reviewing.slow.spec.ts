import { expect, test } from '@jest/globals';
import type { Api } from '../support/api.js';
import { useScriptedModel } from '../support/model.js';
import { Stack } from '../support/stack.js';
import { until } from '../support/until.js';
import { describeInChromium, press, see, useBrowser } from './browser.js';

const stack = Stack.shared();
const PHONE = { viewport: { width: 390, height: 720 } };

async function learnDraft(admin: Api, lastTool: string) {
  for (const expression of ['1 + 1', '2 * 5', '9 - 2']) {
    const { data } = await admin.call('calculate', { expression }, { session: expression });
    await admin.call(lastTool, { message: `Total: ${data.value}` }, { session: expression });
  }
  return until(async () => (await admin.get('/v1/drafts')).items[0]);
}

describeInChromium('reviewing in the console', () => {
  const { signedIn } = useBrowser();

  test('the oldest held calls are shown, a double click approves once, and an overruled approval says so', async () => {
    const admin = await stack.tenant();
    await admin.ok('PUT', '/v1/policy', { rules: [{ tool: 'echo', effect: 'ask' }] });
    const agent = await admin.withKey({ name: 'billing bot' });
    for (let n = 0; n < 52; n++)
      await agent.call('echo', { message: `number ${n}.` }, { waitMs: 0, user: 'ada\u202e' });
    const page = await signedIn(await admin.withKey({ role: 'reviewer' }), 'approvals');
    const [first, second] = [page.getByRole('article').nth(0), page.getByRole('article').nth(1)];
    await see(first, 'number 0.');
    await see(first, 'by billing bot for ada⟨U+202E⟩');

    const decisions: string[] = [];
    page.on('request', (request) => request.method() === 'POST' && decisions.push(request.url()));
    await first.getByRole('button', { name: 'Approve' }).dblclick({ delay: 100 });
    await see(page, 'Approved echo.');
    await see(first, 'Succeeded');
    expect(decisions).toHaveLength(1);

    await admin.ok('PUT', '/v1/policy', { rules: [{ tool: 'echo', effect: 'deny' }] });
    await press(second, 'Approve');
    await see(page, /^It could not be approved\. .*rule 1 denies/);
  });

  test("a model's words, a reviewer's reason and a file's name have their hidden characters spelled out", async () => {
    const admin = await stack.tenant();
    await useScriptedModel(admin, ({ messages }) =>
      messages.at(-1).role === 'tool' ? 'said\u202e' : [['tool\u202e', {}]],
    );
    await admin.ok('PUT', '/v1/policy', { rules: [{ tool: 'echo', effect: 'ask' }] });
    const run = await admin.call('run_agent', { prompt: 'Go' });
    const held = await admin.call('echo', { message: 'a' }, { waitMs: 0 });
    await admin.ok('POST', `/v1/calls/${held.id}/approve`, { reason: 'fine\u202e' });
    const code = "import os; os.makedirs('out', exist_ok=True); open('out/a\\u202egnp.sh', 'w').write('x')";
    const saved = await admin.call('python_exec', { code });

    const page = await signedIn(admin, 'calls');
    const shown = async (path: string, title: string) => {
      await page.goto(`${stack.url}/console/${path}`);
      return page.getByRole('region', { name: title }).innerText();
    };
    expect([
      await shown(`runs/${run.id}`, 'Steps'),
      await shown(`calls/${held.id}`, 'Timeline'),
      await shown(`calls/${saved.id}`, 'Output'),
    ]).toEqual([
      expect.stringMatching(/tool⟨U\+202E⟩[^]*said⟨U\+202E⟩/),
      expect.stringContaining('fine⟨U+202E⟩'),
      expect.stringMatching(/^[^\u202e]*a⟨U\+202E⟩gnp\.sh[^\u202e]*$/),
    ]);
  });

  test("the account menu spells out the hidden characters of a key's name", async () => {
    const admin = await stack.tenant();
    const page = await signedIn(await admin.withKey({ role: 'reviewer', name: 'ada\u202e' }), 'approvals');
    await page.getByRole('banner').locator('[aria-haspopup=menu]').click();
    expect(await page.getByRole('menu').textContent()).toContain('Key “ada⟨U+202E⟩”');
  });

  test('on a phone, a rehearsal shows as under way, then as a summary, and the buttons stay put', async () => {
    const admin = await stack.tenant();
    const setUp = await admin.call('shell', {
      command: 'mkdir /data/logs; cd /data/logs; seq 400 | xargs touch',
    });
    expect(setUp.status).toBe('succeeded');
    const command = 'rm -rf /data/logs /data/\u202epeek\u202c';
    const call = await admin.call('shell', { command }, { waitMs: 0 });
    const page = await signedIn(admin, 'drafts', PHONE);
    // The page first gets the reply from before the rehearsal, however quick that is.
    await page.route(`**/v1/calls/${call.id}`, (route) => route.fulfill({ json: call }));
    await page.goto(call.approval.url);
    await see(page, 'Rehearsing.');
    await see(page.getByRole('listitem'), '/data/⟨U+202E⟩peek⟨U+202C⟩');
    const approve = page.getByRole('button', { name: 'Approve' });
    const before = (await approve.boundingBox())!;

    await page.unrouteAll();
    await see(page, /^Deletes 40\d files\.$/);
    expect(await approve.boundingBox()).toEqual(before);
    await press(page, 'Enlarge');
    await page.getByRole('button', { name: /^Show all/ }).click();
    await see(page, 'logs/399');
    const { y, height } = (await approve.boundingBox())!;
    expect(y + height).toBeLessThanOrEqual(PHONE.viewport.height);
  });

  test("a draft shows its steps' tiers, warns of a step that is gone, and links to its skill", async () => {
    const admin = await stack.tenant();
    const steps = [{ tool: 'echo', args: { message: { param: 'message' } } }];
    const inputSchema = { type: 'object', properties: { message: { type: 'string' } } };
    await admin.install({ 'sequence.json': { name: 'say', description: 'Says it.', inputSchema, steps } });
    const draft = await learnDraft(admin, 'say');
    await admin.ok('DELETE', '/v1/skills/say');
    const page = await signedIn(admin, `drafts/${draft.id}`);
    await see(page.getByRole('row').filter({ hasText: '1. calculate' }), 'SAFE');
    const dialog = page.getByRole('dialog');

    await press(page, 'Reject');
    await see(dialog, 'Its files are deleted');
    await press(dialog, 'Cancel');
    await press(page, 'Approve and install');
    await see(dialog, /^Step 2 will fail: say\S* is not installed/);
    await press(dialog, 'Install anyway');
    await page.getByRole('link', { name: draft.name }).click();
    await page.waitForURL(`**/skills/${draft.name}`);
  });
});
