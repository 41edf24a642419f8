import { existsSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { describeBubblewrap, describeDocker } from '../sandbox/drivers.js';
import type { Api } from '../support/api.js';
import { describeIf } from '../support/needs.js';
import { Stack } from '../support/stack.js';
import { until } from '../support/until.js';
import { startUpstream } from '../support/upstream.js';

/** The first call may have to build the image. */
const BUILD_MS = 900_000;
const TOKEN = 'ticket-9f3a7c';

const startSite = () =>
  startUpstream(({ url, method, body, headers }, response) => {
    response.setHeader('content-type', 'text/html');
    if (method === 'POST' && body === 'name=ann&password=sesame')
      return response.writeHead(303, { 'set-cookie': `id=${TOKEN}; HttpOnly`, location: '/home' }).end();
    if (url === '/missing') return response.writeHead(404).end('Not here');
    if (url === '/broken') return response.writeHead(500).end('Broken');
    if (url === '/empty') return response.writeHead(204).end();
    if (url === '/long')
      return response.end(
        `<pre>${'\n'.padStart(1000, 'x').repeat(1200)}The end</pre>${'<a href="/help"></a>'.repeat(201)}`,
      );
    if (url.startsWith('/ways?to='))
      return response.end(`<form method=post action=/broken><input></form><iframe src=/missing></iframe>
        <a href=/news>News</a> <a href=/empty>Stay</a> <a href=/missing target=_blank>Tab</a>
        <a href="${url.slice('/ways?to='.length)}">Away</a>`);
    if (url === '/unanswered') return response;
    if (url === '/dropped') return response.destroy();
    if (url === '/asks')
      return response.end(`<input maxlength=4><a onclick="document.title = confirm('Sure?')">Delete</a>
        <a onclick="alert('No name')">Check</a> <a onclick="fetch('/unanswered', { method: 'POST' })">Save</a>`);
    if (url === '/file')
      return response.writeHead(200, { 'content-disposition': 'attachment; filename=a.csv' }).end('a');
    if (url === '/strict')
      return response.writeHead(200, { 'content-security-policy': "script-src 'none'" }).end('Hi');
    if (url === '/form')
      return response.end(`<form action=/news><input name=city><input name=zip required><button>Go</button></form>
        <textarea></textarea> <p contenteditable>Edit</p> <input id=code oninput="location = '/news'">
        <a href=/file>Export</a> <a onclick="fetch('/broken', { method: 'POST' })">Save</a>`);
    if (url === '/cut') return void response.write('<p>Half'.padEnd(2000), () => response.socket!.end());
    if (url === '/map')
      return response.end('<svg><a href=news><text>News</text></a></svg><a href=/cut>Cut</a>');
    if (url === '/news') return response.end('Fresh news');
    if (url === '/home' && headers.cookie === `id=${TOKEN}`) {
      return response.end(`<title>Home</title><h1>Welcome, Ann</h1><a href="/help">Help</a><p style="height: 5000px">
        <button onclick="fetch('/news').then((r) => r.text()).then((t) => (this.outerHTML = '<b>' + t))">Load</button>`);
    }
    return response.end(
      '<title>Sign in</title><form method=post>Please sign in<input name=name><input name=password type=password><button>Go</button></form>',
    );
  });

/** Its browser may reach the local site only, so anything else that Chromium asked for would be named in the output. */
async function setUpBrowser(stack: Stack) {
  const api = await stack.tenant();
  await api.ok('PUT', '/v1/policy', { rules: [{ tool: 'browser', hosts: ['127.0.0.1'] }] });
  return api;
}

async function attempt(api: Api, action: string, args = {}, options = {}) {
  let call = await api.call('browser', { action, session: 'work', ...args }, options);
  while (!call.finishedAt) call = await api.ended(call);
  return call;
}

async function act(api: Api, action: string, args = {}, options = {}) {
  const call = await attempt(api, action, args, options);
  expect(call.error).toBeNull();
  expect(call.output).not.toContain('not among the hosts');
  return call;
}

async function logIn(api: Api) {
  const { url } = await startSite();
  expect((await act(api, 'navigate', { url })).output).toContain('Please sign in');
  await act(api, 'type', { selector: '[name=name]', text: 'ann' });
  expect(
    (await act(api, 'fill', { selector: '[name=password]', text: 'sesame', submit: 'true' })).data.title,
  ).toBe('Home');
  return url;
}

async function expectScreenshot(api: Api, action: string, args = {}) {
  const { artifacts } = await act(api, action, args);
  expect(artifacts).toMatchObject([{ contentType: 'image/png' }]);
  expect((await api.send('GET', artifacts[0].url)).bytes.subarray(1, 4).toString()).toBe('PNG');
}

describeDocker('in Docker, with two workers', () => {
  let stack: Stack;
  beforeAll(async () => {
    stack = await Stack.start({ SKILLYARD_SANDBOX: 'docker', SKILLYARD_LEASE_MS: '6000' }, { workers: 2 });
  });
  afterAll(() => stack.stop());

  test(
    'every action works on one live page, and the login outlives its worker',
    async () => {
      const api = await setUpBrowser(stack);
      const url = await logIn(api);
      await act(api, 'click', { text: 'Load' });
      expect((await act(api, 'get_text', { selector: 'b' })).output).toContain('Fresh news');
      expect((await act(api, 'get_links')).data.links).toEqual([{ text: 'Help', url: `${url}/help` }]);
      expect((await act(api, 'scroll')).data.value.y).toBe(800);
      await expectScreenshot(api, 'screenshot');
      const counts = await Promise.all(
        [1, 2, 3, 4].map(() => act(api, 'execute_js', { script: 'return window.n = (window.n ?? 0) + 1' })),
      );
      expect(counts.map(({ data }) => data.value).sort()).toEqual([1, 2, 3, 4]);
      expect((await attempt(api, 'get_text', {}, { user: 'bob' })).output).toContain('has no page open');
      const [{ sealed }] = await stack.sql('SELECT sealed FROM browser_sessions');
      expect(sealed.includes(TOKEN)).toBe(false);

      const other = await setUpBrowser(stack);
      await attempt(other, 'navigate', { url: `${url}/missing` });

      await Promise.all(stack.workers.map((worker) => worker.stop('SIGKILL')));
      await stack.addWorker({ SKILLYARD_MAX_BROWSER_SESSIONS: '1' });
      expect((await attempt(other, 'get_text')).error.message).toContain('HTTP 404');
      await act(other, 'close');
      const bothOpen = Promise.withResolvers<object>();
      const opened = new Set<string>();
      const meeting = await startUpstream(({ url }) => {
        if (opened.add(url).size === 2) bothOpen.resolve({});
        return bothOpen.promise;
      });
      const rivals = await Promise.all(
        ['a', 'b'].map((session) =>
          attempt(other, 'navigate', { url: `${meeting.url}/${session}`, session }),
        ),
      );
      expect(rivals.flatMap(({ error }) => error?.code ?? [])).toEqual(['too_large']);
      const restored = await act(api, 'get_text');
      expect(restored).toMatchObject({
        output: expect.stringContaining('Welcome, Ann'),
        data: { restored: true },
      });

      expect((await attempt(api, 'navigate', { url, session: 'second' })).error.code).toBe('too_large');
      await act(api, 'close');
      await expectScreenshot(api, 'capture', { url: `${url}/home` });
      expect((await act(api, 'execute_js', { script: 'document.title' })).data.value).toBe('Sign in');

      const failure = async (action: string, args: object) =>
        (await attempt(api, action, args)).error.message;
      expect(await failure('execute_js', { script: '0 / 0' })).toContain('is NaN');
      expect(await failure('execute_js', { script: 'nothing()' })).toContain('nothing is not defined');
      expect(await failure('execute_js', { script: 'Array(600_000).fill(0)' })).toContain('550000 values');
      expect(await failure('navigate', { url: `${url}/missing` })).toContain('HTTP 404');
      expect(await failure('navigate', { url: 'file:///sandbox' })).toContain('Only an http');
      const forbidden = await startUpstream(undefined, '127.0.0.2');
      for (const scheme of ['http', 'https'])
        expect(await failure('navigate', { url: `${scheme}://${forbidden.host}` })).toContain(
          'not among the hosts',
        );
      expect(forbidden.requests).toEqual([]);
    },
    BUILD_MS,
  );

  test(
    'P8: a page that an action leads to is checked, and a long page is read to its end',
    async () => {
      const api = await setUpBrowser(stack);
      const [site, forbidden] = [await startSite(), await startUpstream(undefined, '127.0.0.2')];
      const url = `${site.url}/ways?to=${forbidden.url}`;
      expect(await attempt(api, 'type', { url, selector: 'input', text: 'a', submit: true })).toMatchObject({
        error: { message: 'The page answered HTTP 500.' },
        data: { status: 500 },
      });
      expect((await act(api, 'back')).data.status).toBe(200);
      expect((await act(api, 'click', { text: 'Stay' })).data.url).toBe(url);
      expect((await act(api, 'click', { text: 'News' })).data.status).toBe(200);
      expect((await attempt(api, 'click', { url, text: 'Away' })).error.message).toContain(
        'not among the hosts',
      );
      expect(forbidden.requests).toEqual([]);
      expect((await attempt(api, 'click', { url, text: 'Tab' })).error.message).toContain('HTTP 404');
      await act(api, 'navigate', { url });
      expect((await attempt(api, 'back')).error.message).toContain('HTTP 404');

      expect(await act(api, 'get_text', { url: `${site.url}/long`, offset: 995_000 })).toMatchObject({
        truncated: true,
        data: { nextOffset: 1_005_000 },
      });
      expect(await act(api, 'get_text', { selector: 'pre', offset: 1_200_000 })).toMatchObject({
        output: expect.stringMatching(/\)\nThe end$/),
        truncated: false,
      });
      expect((await act(api, 'get_links')).data).toMatchObject({
        totalLinks: 201,
        truncatedFields: ['links'],
      });
      expect((await act(api, 'get_links', { url: `${site.url}/map` })).data.links[0].url).toBe(
        `${site.url}/news`,
      );
      expect((await attempt(api, 'click', { text: 'Cut' })).error.message).toContain('did not arrive whole');
      expect((await attempt(api, 'navigate', { url: `${site.url}/cut` })).error.message).toContain(
        'did not arrive whole',
      );
      await act(api, 'navigate', { url });
    },
    BUILD_MS,
  );

  test(
    'P8: a dismissed dialog, an unanswered POST and cut text are reported',
    async () => {
      const api = await setUpBrowser(stack);
      const url = `${(await startSite()).url}/asks`;
      expect((await attempt(api, 'click', { url, text: 'Delete' })).error.message).toContain(
        'confirm() was dismissed: "Sure?"',
      );
      await act(api, 'execute_js', { script: 'window.confirm = () => true' });
      expect((await act(api, 'click', { text: 'Delete' })).data.title).toBe('true');
      expect((await act(api, 'click', { text: 'Check' })).output).toContain(
        'alert() was dismissed: "No name"',
      );
      expect((await act(api, 'click', { text: 'Save' })).output).toMatch(
        /POST to \S+unanswered had no answer/,
      );
      for (const post of [
        `fetch('/dropped', { method: 'POST' })`,
        `fetch('/unanswered', { method: 'POST', signal: AbortSignal.timeout(100) })`,
      ])
        expect(
          (await act(api, 'execute_js', { script: `${post}.then(() => 1, () => 0)` })).data.notes,
        ).toEqual([expect.stringMatching(/^A POST to \S+ failed \(/)]);
      expect((await act(api, 'type', { selector: 'input', text: '1234' })).data.notes).toBeUndefined();
      expect((await attempt(api, 'type', { selector: 'input', text: '12345' })).error.message).toContain(
        'takes 4 characters',
      );
    },
    BUILD_MS,
  );

  test(
    'P8: a refused POST, a blocked form, a download, changed text and lost values are noted',
    async () => {
      const api = await setUpBrowser(stack);
      const site = await startSite();
      const notes = async (action: string, args: object) => (await act(api, action, args)).data.notes;
      expect(await notes('click', { url: `${site.url}/form`, text: 'Save' })).toEqual([
        expect.stringContaining('/broken failed (HTTP 500)'),
      ]);
      const invalid = [expect.stringContaining('The field "zip" is invalid')];
      expect(await notes('type', { selector: '[name=city]', text: 'Rome', submit: true })).toEqual(invalid);
      expect(await notes('click', { text: 'Go' })).toEqual(invalid);
      expect(await notes('click', { text: 'Export' })).toEqual([
        'Downloads are off, so "a.csv" was not saved.',
      ]);
      expect(await notes('type', { selector: '[name=city]', text: 'a\nb' })).toEqual([
        expect.stringContaining('The field changed the text'),
      ]);
      for (const selector of ['textarea', '[contenteditable]'])
        expect(await notes('type', { selector, text: 'a\r\nb' })).toBeUndefined();
      expect((await act(api, 'type', { selector: '#code', text: '1' })).data.url).toBe(`${site.url}/news`);

      const script = `({ a: [new Set([1])], b: new Map([[1, 2]]), id: JSON.parse('1234567890123456789') })`;
      expect(await notes('execute_js', { url: `${site.url}/strict`, script })).toEqual([
        expect.stringContaining('its Map'),
        expect.stringContaining('may have rounded'),
        expect.stringContaining('its Set'),
      ]);
      for (const [expression, value] of [
        [`await fetch('/news').then((r) => r.text());`, 'Fresh news'],
        ['{ a: 1 }', { a: 1 }],
        ['() => 2', 2],
        ['async function () { return 3 }', 3],
      ])
        expect((await act(api, 'execute_js', { script: expression })).data.value).toEqual(value);
      const whole = await act(api, 'execute_js', { script: 'return [new Date(0), {}, 2 ** 53 - 1]' });
      expect(whole.data.value).toEqual(['1970-01-01T00:00:00.000Z', {}, 2 ** 53 - 1]);
      expect(whole.data.notes).toBeUndefined();
      expect((await attempt(api, 'execute_js', { script: '0 / 0' })).error.message).toContain('is NaN');
    },
    BUILD_MS,
  );
});

describeBubblewrap('under bubblewrap', () => {
  let stack: Stack;
  beforeAll(async () => {
    stack = await Stack.start({ SKILLYARD_SANDBOX: 'bubblewrap' }, { workers: 0 });
  });
  afterAll(() => stack.stop());

  test('without Chromium it says what to install', async () => {
    const worker = await stack.addWorker({ SKILLYARD_CHROMIUM: '/usr/lib/no-such-chromium' });
    const api = await stack.tenant();
    await until(async () =>
      (await api.get('/v1/tools?q=browser')).items[0].unavailable.includes('apt install chromium'),
    );
    await expect(api.call('browser', { action: 'close' })).rejects.toThrow('apt install chromium');
    await worker.stop();
  });

  describeIf(existsSync('/usr/lib/chromium/chromium'), 'Chromium is not installed')(
    "with the machine's Chromium",
    () => {
      test('a login holds across calls', async () => {
        await stack.addWorker();
        const api = await setUpBrowser(stack);
        await logIn(api);
        await expectScreenshot(api, 'screenshot');
      });
    },
  );
});
