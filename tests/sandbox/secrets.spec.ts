import 'reflect-metadata';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type RequestListener, type Server } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { setDefaultCACertificates } from 'node:tls';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import { afterAll, beforeAll, beforeEach, expect, test } from '@jest/globals';
import { loadConfig } from '#platform/config';
import { Gate, Network } from '#platform/egress';
import { Output, NetworkAccessFactory, type Command, type Sandbox } from '#execution/sandbox';
import type { Secret } from '#security/vault';
import { chooseDriver } from '../../libs/execution/sandbox/src/drivers/choose-driver.js';
import { GuestBootstrap } from '../../libs/execution/sandbox/src/guest-bootstrap.js';
import { defaultLimits } from '../../libs/execution/sandbox/src/launcher.js';
import { CertificateAuthority } from '../../libs/execution/sandbox/src/network/certificate-authority.js';
import { Stack } from '../support/stack.js';
import { DRIVERS } from './drivers.js';

const VALUE = 'sk/live+"4 2"&x';

/** Every name is this machine. */
class Loopback extends Network {
  override resolve = async () => ['127.0.0.1'];
}

/** Each sends KEY to URL in a header and in the query, and prints the reply. */
const CLIENTS: Record<string, Command> = {
  curl: { argv: ['bash', '-c', 'curl -sS --compressed -H "x-key: $KEY" "$URL?key=$KEY"'] },
  fetch: {
    argv: [
      'node',
      '-e',
      'const { URL: url, KEY } = process.env; fetch(`${url}?key=${KEY}`, { headers: { "x-key": KEY } }).then((r) => r.text()).then(console.log)',
    ],
  },
  ...Object.fromEntries(
    Object.entries({
      httpx: `import httpx; print(httpx.get(url, headers=headers).text)`,
      requests: `import requests; print(requests.get(url, headers=headers).text)`,
      urllib: `import urllib.request as r; print(r.urlopen(r.Request(url, headers=headers)).read().decode())`,
    }).map(([name, line]) => [
      name,
      {
        python: `from os import environ as e\nurl, headers = e['URL'] + '?key=' + e['KEY'], {'x-key': e['KEY']}\n${line}`,
      },
    ]),
  ),
};

let seen: { method?: string; header?: string; query: string | null; basic: string; body: string }[] = [];
const servers: Server[] = [];
const origins = { http: '', https: '', unbound: '' };

/** Echoes what it got, compressed. */
const echo: RequestListener = async (request, response) => {
  const { searchParams, pathname } = new URL(request.url!, 'http://any');
  if (pathname === '/away')
    return response.writeHead(302, { location: origins.unbound + request.url!.slice(5) }).end();
  const { 'x-key': header, authorization = '' } = request.headers as Record<string, string>;
  const got = {
    header,
    query: searchParams.get('key'),
    basic: atob(authorization.slice(6)),
    body: await text(request),
  };
  seen.push({ ...got, method: request.method });
  const [encoding, compress] = pathname === '/br' ? ['br', brotliCompressSync] : ['gzip', gzipSync];
  response.writeHead(200, {
    'content-encoding': pathname === '/odd' ? 'odd' : encoding,
    'x-echo': header ?? '',
  });
  response.end(compress(JSON.stringify({ ...got, authorization })));
};

beforeAll(async () => {
  const publicAuthority = new CertificateAuthority();
  setDefaultCACertificates([await publicAuthority.pem()]);
  servers.push(
    createServer(echo),
    createTlsServer(
      { SNICallback: async (name, done) => done(null, await publicAuthority.contextFor('server', name)) },
      echo,
    ),
  );
  await Promise.all(servers.map((server) => once(server.listen(0, '127.0.0.1'), 'listening')));
  const [plain, secure] = servers.map((server) => (server.address() as AddressInfo).port);
  Object.assign(origins, {
    http: `http://api.test:${plain}`,
    https: `https://api.test:${secure}`,
    unbound: `https://other.test:${secure}`,
  });
});
afterAll(() => servers.forEach((server) => server.close().closeAllConnections()));
beforeEach(() => void (seen = []));

for (const [name, describe] of DRIVERS) {
  describe(name, () => {
    const config = loadConfig({ ...Stack.shared().env, SKILLYARD_SANDBOX: name });
    const authority = new CertificateAuthority();
    const proxy = new NetworkAccessFactory(config, new Gate(config, new Loopback()), authority);
    let sandbox: Sandbox;

    beforeAll(async () => {
      const driver = await chooseDriver(config, randomUUID(), randomUUID());
      await driver.prepare(new AbortController().signal);
      const launch = {
        id: randomUUID(),
        owner: { tenantId: randomUUID(), user: null },
        limits: defaultLimits(config),
      };
      sandbox = await new GuestBootstrap(await authority.pem()).start(driver, launch);
    });
    afterAll(() => sandbox.destroy());

    function newCall(secret: Partial<Secret> = {}, holder: { salt: Buffer } = sandbox) {
      const [network, output] = [proxy.open({}), new Output(1 << 20)];
      sandbox.attachUse({ network, output });
      const usual = {
        tenantId: 'tenant',
        name: 'KEY',
        value: VALUE,
        hosts: ['api.test'],
        user: null,
        inBody: false,
        expose: false,
        updatedAt: '',
      };
      const KEY = network.secrets.add(holder, { ...usual, ...secret });
      const run = async (command: Command | string, URL: string) => {
        await sandbox.run({
          ...(typeof command === 'string' ? { argv: ['bash', '-c', command] } : command),
          env: { KEY, URL },
        });
        return output.text;
      };
      return { network, output, KEY, run };
    }

    const cases = Object.keys(CLIENTS).flatMap((client) =>
      (['http', 'https'] as const).map((scheme) => [client, scheme] as const),
    );
    test.each(cases)('%s over %s sends the value, and gets the placeholder back', async (client, scheme) => {
      const { KEY, run } = newCall();
      const printed = await run(CLIENTS[client]!, `${origins[scheme]}/`);
      expect(JSON.parse(printed)).toMatchObject({ header: KEY, query: KEY });
      expect(seen).toMatchObject([{ header: VALUE, query: VALUE }]);
    });

    test('Basic credentials, reply headers and Brotli are swapped too', async () => {
      const { KEY, run } = newCall();
      const printed = await run('curl -si -u "me:$KEY" -H "x-key: $KEY" $URL', `${origins.https}/br`);
      expect(seen).toMatchObject([{ basic: `me:${VALUE}` }]);
      expect(printed).toContain(`x-echo: ${KEY}`);
      expect(JSON.parse(printed.slice(printed.indexOf('{')))).toMatchObject({
        basic: `me:${KEY}`,
        authorization: `Basic ${btoa(`me:${KEY}`)}`,
      });
    });

    test('a body gets the value only with inBody, encoded for its type', async () => {
      const command = `curl -s --json "{\\"key\\": \\"$KEY\\"}" $URL; curl -s -d "key=$KEY" $URL`;
      const { KEY, run } = newCall();
      await run(command, origins.https);
      await newCall({ inBody: true }).run(command, origins.https);
      const [, form, json, swappedForm] = seen.map(({ body }) => body);
      expect([form, JSON.parse(json!).key, new URLSearchParams(swappedForm).get('key')]).toEqual([
        `key=${KEY}`,
        VALUE,
        VALUE,
      ]);
    });

    test('a GET may have a body', async () => {
      await newCall().run('curl -s -X GET -d query $URL', origins.https);
      expect(seen).toMatchObject([{ method: 'GET', body: 'query' }]);
    });

    test('a host that it is not bound to gets nothing, and the reply has the fixing command', async () => {
      expect(await newCall().run(CLIENTS.curl!, origins.unbound)).toMatch(
        /skillyard secret set KEY --host api.test --host other.test/,
      );
      expect(seen).toEqual([]);
    });

    test('a redirect that repeats the value does not take it to another host', async () => {
      const { run } = newCall({ value: "it's (a) secret" });
      expect(await run('curl -sL "$URL?key=$KEY"', `${origins.http}/away`)).toMatch(/is not bound to other/);
      expect(seen).toEqual([]);
    });

    test('a reply that cannot be read for the value is withheld', async () => {
      expect(await newCall().run(CLIENTS.curl!, `${origins.http}/odd`)).toMatch(/cannot be checked/);
    });

    test("another sandbox's placeholder is only text here, and an exposed secret is its value", async () => {
      const { KEY: foreign } = newCall({}, { salt: Buffer.from('another') });
      await newCall().run(`curl -s -H "x-key: ${foreign}" $URL`, origins.http);
      expect(seen).toMatchObject([{ header: foreign }]);
      expect(newCall({ expose: true }).KEY).toBe(VALUE);
    });

    test('with no call running, nothing gets out', async () => {
      sandbox.detachUse();
      expect(await sandbox.run({ argv: ['curl', '-s', origins.http] })).not.toBe(0);
      expect(seen).toEqual([]);
    });

    test('a resident program keeps its state between requests, and is started again after it exits', async () => {
      const source = `import os\nfor count, line in enumerate(open(3)):\n  if 'exit' in line: os._exit(4)\n  print('asked'); os.write(4, b'%d\\n' % count)`;
      await sandbox.folder('/sandbox/skill').writeAll(new Map([['lib/counter.py', Buffer.from(source)]]));
      const ask = (request: string) =>
        sandbox.requestResident({ argv: ['python3', '/sandbox/skill/lib/counter.py'] }, request);
      const { output } = newCall();

      expect([await ask('a'), await sandbox.channel.requestVoid('suspend'), await ask('b')]).toEqual([
        0,
        undefined,
        1,
      ]);
      expect(output.stdout).toBe('asked\nasked\n');
      await expect(ask('exit')).rejects.toMatchObject({
        code: 'process_exited',
        message: expect.stringContaining('code 4'),
      });
      expect(await ask('c')).toBe(0);
    });
  });
}
