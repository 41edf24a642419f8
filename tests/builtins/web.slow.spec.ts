import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import type { Api } from '../support/api.js';
import { Stack } from '../support/stack.js';
import { startUpstream, type Upstream } from '../support/upstream.js';

const SHOP = `<!doctype html><title>Shop</title><base href="/shop/"><nav>Menu</nav><style>p{}</style>
<script type="application/ld+json">[{"@type":"Product","name":"Kettle"}]</script>
<main><h1>Goods</h1><script>hidden()</script>
<div class=item id=k><h2>Kettle</h2><a href=kettle>More</a><b>20 &euro;</b></div>
<div class=item id=p><h2>Pan</h2><a href=/pan>More</a></div>
<table><tr><th>Town<th>Day<th>Hours<tr><td rowspan=2>Ely<td>Mon<td>9-5<tr><td colspan=2>closed</table></main>`;
const LONG = Array.from({ length: 4000 }, (_, n) => `w${n}😀`).join(' ');

const PAGES: Record<string, [type: string, body: string | Buffer]> = {
  '/shop': ['text/html', SHOP],
  '/long': ['text/plain', LONG],
  '/header': ['text/html; charset=ISO-8859-1', Buffer.from('<p>Café', 'latin1')],
  '/meta': ['text/html', Buffer.from('<meta charset="Shift_JIS"><p>\x93\xfa\x96\x7b', 'latin1')],
  '/bom': ['text/html', Buffer.from('\ufeff<p>Żółć', 'utf16le')],
  '/image': ['image/png', 'x'],
  '/app': ['text/html', '<div id=root></div><script>start()</script>'],
  '/deep': ['text/html', `${'<span>'.repeat(20_000)}core`],
};

describe('reading pages', () => {
  let api: Api;
  let site: Upstream;
  const call = (tool: string, path: string, args = {}) => api.call(tool, { url: site.url + path, ...args });
  beforeAll(async () => {
    api = await Stack.shared().tenant();
    site = await startUpstream(({ url }, response) => {
      if (url === '/endless') {
        const pour = () => response.write('word '.repeat(20_000));
        response.setHeader('content-type', 'text/plain').on('drain', pour);
        return void pour();
      }
      const [type, body] = PAGES[url] ?? [];
      return type ? response.setHeader('content-type', type).end(body) : response.writeHead(404).end();
    });
  });

  test('fetch_url gives readable text or Markdown, whole or by selector', async () => {
    const { output, data, tier } = await call('fetch_url', '/shop');
    expect([tier, data.title]).toEqual(['MONITORED', 'Shop']);
    expect(output).toMatch(/^Goods\s+Kettle\s+More20 €/);
    expect(output).not.toMatch(/Menu|hidden/);
    expect(
      (await call('fetch_url', '/shop', { selector: '#p, table', format: 'markdown' })).output,
    ).toContain(
      `## Pan\n\n[More](${site.url}/pan)\n\n| Town | Day | Hours |\n| --- | --- | --- |\n| Ely | Mon | 9-5 |\n`,
    );
  });

  test.each([
    ['/header', 'Café'],
    ['/meta', '日本'],
    ['/bom', 'Żółć'],
  ])('%s is read in its own character set', async (path, text) => {
    expect((await call('fetch_url', path)).output).toBe(text);
  });

  test('a long page is read in parts that add up to it', async () => {
    let whole = '';
    for (let offset = 0; offset !== null;) {
      const { output, data, artifacts } = await call('fetch_url', '/long', { offset });
      expect([output.length <= 12_000, output.isWellFormed(), artifacts]).toEqual([true, true, []]);
      whole += output.replace(/\n\[.*offset=\d+\.\]$/, '');
      offset = data.nextOffset;
    }
    expect(whole).toBe(LONG);
    expect((await call('fetch_url', '/endless')).output).toContain('Only the start');
  });

  test.each([
    ['/missing', {}, 'HTTP 404'],
    ['/image', {}, 'not text'],
    ['/app', {}, 'use the browser'],
    ['/deep', {}, 'too deeply nested'],
    ['/shop', { selector: '.none' }, 'Nothing on the page matches'],
    ['/shop', { selector: 'a[' }, 'not a CSS selector'],
  ])('%s %j fails and says why', async (path, args, cause) => {
    expect(await call('fetch_url', path, args)).toMatchObject({
      status: 'failed',
      output: expect.stringContaining(cause),
    });
  });

  test('scrape gives records, tables, links and JSON-LD', async () => {
    const items = async (args: object) => (await call('scrape', '/shop', args)).data.items;
    expect(
      await items({ selector: '.item', fields: { id: '@id', name: 'h2', price: 'b', link: 'a@href' } }),
    ).toEqual([
      { id: 'k', name: 'Kettle', price: '20 €', link: `${site.url}/shop/kettle` },
      { id: 'p', name: 'Pan', price: null, link: `${site.url}/pan` },
    ]);
    expect(await items({ extract: 'tables' })).toEqual([
      {
        headers: ['Town', 'Day', 'Hours'],
        rows: [
          ['Ely', 'Mon', '9-5'],
          ['Ely', 'closed', 'closed'],
        ],
      },
    ]);
    expect(await items({ keyword: 'PAN' })).toEqual([{ text: 'More', url: `${site.url}/pan` }]);
    expect(await items({ extract: 'json_ld' })).toEqual([{ '@type': 'Product', name: 'Kettle' }]);
  });
});

describe('web_search', () => {
  let stack: Stack;
  let engine: Upstream;
  let reply: [status: number, body: unknown];
  const found = Array.from({ length: 12 }, (_, n) => ({
    title: `Hit ${n}`,
    url: `https://example.org/${n}?a=b`,
    snippet: `About ${n}`,
  }));

  async function searchWith(provider: string) {
    await Promise.all([...stack.gateways, ...stack.workers].map((service) => service.stop()));
    const settings = { SKILLYARD_SEARCH_PROVIDER: provider };
    await Promise.all([stack.addGateway(settings), stack.addWorker(settings)]);
    const api = await stack.tenant();
    const search = (body: unknown, status = 200) => {
      reply = [status, body];
      return api.call('web_search', { query: 'a & b', lang: 'us-en' });
    };
    return { api, search };
  }

  beforeAll(async () => {
    engine = await startUpstream((_, response) =>
      response.writeHead(reply[0]).end(typeof reply[1] === 'string' ? reply[1] : JSON.stringify(reply[1])),
    );
    const settings = {
      SKILLYARD_DUCKDUCKGO_URL: engine.url,
      SKILLYARD_SEARXNG_URL: engine.url,
      SKILLYARD_BRAVE_URL: engine.url,
      SKILLYARD_MAX_PAGE_CHARS: '20000',
    };
    stack = await Stack.start(
      { ...settings, SKILLYARD_WORKER_LANES: 'in-process' },
      { gateways: 0, workers: 0 },
    );
  });
  afterAll(() => stack.stop());

  test('DuckDuckGo: adverts are left out, and a captcha is an error', async () => {
    const { search } = await searchWith('');
    const block = ({ title, url, snippet }: any, kind = '') =>
      `<div class="result ${kind}"><a class="result__a" href="/l/?uddg=${encodeURIComponent(url)}&amp;rut=1">${title}</a><a class="result__snippet"><b>${snippet}</b></a></div>`;
    const { data, output } = await search(
      block(found[9], 'result--ad') + found.map((hit) => block(hit)).join(''),
    );
    expect(data.results).toEqual(found.slice(0, 5));
    expect(output).toContain('- Hit 0: https://example.org/0?a=b\n  About 0');
    expect(engine.requests.at(-1)!.body).toBe('q=a+%26+b&kl=us-en');
    expect(await search('<div class="no-results">No results.</div>')).toMatchObject({
      status: 'succeeded',
      output: 'No results.',
    });
    expect((await search('<form id="challenge-form"></form>', 202)).error.message).toContain('a captcha');
    expect((await search('')).status).toBe('failed');
    expect((await search('', 403)).error.message).toContain('HTTP 403');
  });

  test("a page's length is the operator's to set", async () => {
    reply = [200, `<p>${'a'.repeat(30_000)}`];
    const { output, data } = await (await stack.tenant()).call('fetch_url', { url: engine.url });
    expect([data.nextOffset, output.endsWith('offset=19800.]')]).toEqual([19_800, true]);
  });

  test('SearXNG: failed engines are not an empty result', async () => {
    const { search } = await searchWith('searxng');
    const results = found.map(({ snippet, ...hit }) => ({ ...hit, content: snippet }));
    expect((await search({ results, unresponsive_engines: [['bing', 'timeout']] })).data.results).toEqual(
      found.slice(0, 5),
    );
    expect(engine.requests.at(-1)!.url).toBe('/search?q=a+%26+b&format=json&language=en');
    expect((await search({ results: [], unresponsive_engines: [] })).output).toBe('No results.');
    expect(
      (await search({ results: [], unresponsive_engines: [['bing', 'CAPTCHA']] })).error.message,
    ).toContain('bing: CAPTCHA');
    expect((await search('Forbidden', 403)).error.message).toContain('json format');
  });

  test('Brave: it says which secret it needs, and sends that only to its host', async () => {
    const { api, search } = await searchWith('brave');
    expect((await api.get('/v1/tools?q=web_search')).items[0].unavailable).toContain(
      'skillyard secret set BRAVE_API_KEY',
    );
    await expect(search({})).rejects.toThrow('skillyard secret set BRAVE_API_KEY');
    await api.ok('PUT', '/v1/secrets/BRAVE_API_KEY', { value: 'brave-key', hosts: ['example.org'] });
    expect((await search({})).error.code).toBe('secret_not_bound');
    expect((await api.ok('PUT', '/v1/secrets/BRAVE_API_KEY', { value: 'brave-key' })).hosts).toEqual([
      engine.host,
    ]);
    const results = found.map(({ snippet, ...hit }) => ({ ...hit, description: snippet }));
    expect((await search({ type: 'search', web: { results } })).data.results).toEqual(found.slice(0, 5));
    expect(engine.requests.at(-1)!.headers['x-subscription-token']).toBe('brave-key');
    const echo = { url: 'https://a.test/', description: `${'x'.repeat(292)}brave-key` };
    expect((await search({ type: 'search', web: { results: [echo] } })).output).toMatch(/x\[secret\]$/);
    expect((await search({ type: 'search' })).output).toBe('No results.');
    expect(
      (await search({ type: 'ErrorResponse', error: { code: 'RATE_LIMITED' } }, 429)).error.message,
    ).toContain('HTTP 429');
  });
});
