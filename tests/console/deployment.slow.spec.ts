import { hash } from 'node:crypto';
import { once } from 'node:events';
import { request } from 'node:http';
import { createServer, type Server } from 'node:https';
import type { AddressInfo } from 'node:net';
import { pipeline } from 'node:stream';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { httpSkill, newSigner, packFiles } from '../marketplace/publisher.js';
import { makeCertificate } from '../support/certificate.js';
import { useScriptedModel } from '../support/model.js';
import { Stack } from '../support/stack.js';
import { startUpstream } from '../support/upstream.js';
import { describeInChromium, press, see, useBrowser } from './browser.js';

const TRUSTING = { ignoreHTTPSErrors: true };
let stack: Stack;
let proxy: Server;
let publicUrl: string;

/** Ends TLS, and sends each request to the next gateway in turn. */
async function startProxy() {
  let turn = 0;
  proxy = createServer(makeCertificate(), (incoming, response) => {
    const { url } = stack.gateways[turn++ % stack.gateways.length]!;
    const { method, headers } = incoming;
    const outgoing = request(url + incoming.url, { method, headers }, (reply) => {
      // The browser may have left while the gateway answered.
      if (response.destroyed) reply.destroy();
      else pipeline(reply, response.writeHead(reply.statusCode!, reply.headers), () => undefined);
    });
    pipeline(
      incoming,
      outgoing.on('error', () => response.destroy()),
      () => undefined,
    );
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  return `https://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
}

async function startRegistry() {
  const [archive, signer] = [await packFiles(httpSkill('weather', 'https://weather.test/')), newSigner()];
  const storage = await startUpstream((_, response) => response.end(archive));
  const item = {
    id: 'id-weather',
    name: 'weather',
    version: '1.0.0',
    publisher: 'acme',
    sha256: hash('sha256', archive),
    signature: signer.sign(archive),
    publisher_pubkey_hex: signer.key,
    download_url: storage.url,
  };
  return startUpstream(({ url }) => (url.startsWith('/api/v1/catalog') ? { items: [item], total: 1 } : item));
}

describeInChromium('the console behind an HTTPS proxy, with two gateways and two workers', () => {
  const { signedIn } = useBrowser();

  beforeAll(async () => {
    publicUrl = await startProxy();
    const settings = { SKILLYARD_PUBLIC_URL: publicUrl, SKILLYARD_REGISTRY_URL: (await startRegistry()).url };
    stack = await Stack.start(settings, { gateways: 2, workers: 2 });
    await stack.waitForSandboxStatus();
  }, 300_000);
  afterAll(async () => {
    proxy.close().closeAllConnections();
    await stack.stop();
  });

  test('has a secure cookie, follows an approval link, and streams what the sandbox prints', async () => {
    const admin = await stack.tenant();
    await admin.ok('PUT', '/v1/files/old.txt', 'old');
    await admin.ok('PUT', '/v1/policy', { rules: [{ tool: 'shell', effect: 'ask' }] });
    // The rehearsal's copy has no go.txt, so only the real run waits.
    const command =
      'rm old.txt; [ -e go.txt ] || exit 0; echo line $((40 + 2)); until [ -e stop.txt ]; do sleep 0.1; done';
    const held = await admin.call('shell', { command });
    await admin.ok('PUT', '/v1/files/go.txt', '');
    const page = await signedIn(admin, '', TRUSTING);
    expect(await page.context().cookies()).toMatchObject([{ secure: true, httpOnly: true }]);
    expect(held.approval.url).toBe(`${publicUrl}/console/approvals/${held.id}`);

    await page.goto(held.approval.url);
    await see(page, /^(\/data\/)?old\.txt$/);
    await press(page, 'Approve');
    await see(page, /Approved/);
    await page.goto(`${publicUrl}/console/calls/${held.id}`);
    await see(page, 'line 42');
    expect((await admin.get(`/v1/calls/${held.id}`)).status).toBe('running');
    await admin.ok('PUT', '/v1/files/stop.txt', '');
    await see(page.getByRole('region', { name: 'Timeline' }), 'Succeeded');
  }, 120_000);

  test('lists both workers, and opens the queue dashboard', async () => {
    const page = await signedIn(stack.operator, 'workers', TRUSTING);
    await page
      .getByText(/^Version /)
      .nth(1)
      .waitFor();
    expect(await page.getByText(/^Version /).count()).toBe(2);
    await page.getByRole('link', { name: 'Queue dashboard' }).click();
    await see(page, 'sandbox.PRIVILEGED');
    expect(new URL(page.url()).origin).toBe(publicUrl);
  });

  test('installs from an outside registry', async () => {
    const admin = await stack.tenant();
    const page = await signedIn(admin, 'marketplace', TRUSTING);
    await press(page, 'Review and install');
    await see(page.getByRole('dialog'), 'weather.test');
    await see(page.getByRole('dialog'), 'Verified, by acme');
    await press(page, 'Install');
    await see(page, 'Installed 1.0.0');
    expect((await admin.get('/v1/skills/weather')).enabled).toBe(true);
  });

  test("shows a model's draft with its code, and installs it", async () => {
    const admin = await stack.tenant();
    const files = {
      'SKILL.md': '---\nname: triple\ndescription: Triples a number.\n---\n',
      'fliiq.yaml': 'input_schema:\n  properties:\n    n: {type: integer}\n',
      'main.py': 'async def handler(params):\n    return {"value": params["n"] * 3}\n',
      'test_main.py':
        'from main import handler\nasync def test_it():\n    assert await handler({"n": 2}) == {"value": 6}\n',
    };
    await useScriptedModel(admin, () => JSON.stringify({ files }));
    await admin.ok('POST', '/api/skills/generate', { capability: 'triple a number' });
    const page = await signedIn(admin, 'drafts', TRUSTING);
    await page.getByRole('link', { name: 'triple' }).click();
    await see(page, 'params["n"] * 3');
    await see(page.getByRole('region', { name: 'Evidence' }), '1 passed');
    await press(page, 'Approve and install');
    await see(page, /^approved$/);
    expect((await admin.call('triple', { n: 5 })).data).toEqual({ value: 15 });
  }, 120_000);
});
