import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect, type AddressInfo } from 'node:net';
import { setImmediate } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { loadConfig } from '#platform/config';
import { isPublicAddress, matchesAnyHost } from './addresses.js';
import { Gate } from './gate.js';

// Names resolve from this table, and every "dial" lands on one loopback server.
const DNS: Record<string, string[]> = {
  'public.test': ['93.184.215.14'],
  'other.test': ['93.184.215.15'],
  'private.test': ['10.0.0.5'],
  'mixed.test': ['10.0.0.5', '93.184.215.14'],
};
const server = createServer(({ url, headers }, response) => {
  const location = new URL(url!, 'http://any').searchParams.get('to') ?? (url === '/loop' ? url : undefined);
  if (location) response.writeHead(302, { location }).end();
  else response.end(JSON.stringify(headers));
});
beforeAll(() => once(server.listen(0, '127.0.0.1'), 'listening'));
afterAll(() => void server.close().closeAllConnections());

function gateWith(allow = '', resolve = async (host: string) => DNS[host]!) {
  const dialled: string[] = [];
  const gate = new Gate(loadConfig({ SKILLYARD_EGRESS_ALLOW: allow }), {
    resolve,
    async dial(address) {
      dialled.push(address);
      const socket = connect((server.address() as AddressInfo).port, '127.0.0.1');
      await once(socket, 'connect');
      return socket;
    },
  });
  return { gate, dialled };
}

test.each([
  'http://private.test',
  'http://169.254.169.254/',
  'http://100.64.0.1',
  'http://0.0.0.0',
  'http://2130706433',
  'http://0x7f.1',
  'http://[::1]',
  'http://[::ffff:10.0.0.1]',
  'http://[64:ff9b::a00:1]',
  'http://[2002:a00:1::]',
  'http://[::10.0.0.1]',
  'http://[fd00::1]',
  'file:///etc/passwd',
])('%s is refused before any dial', async (url) => {
  const { gate, dialled } = gateWith();
  await expect(gate.fetch(url, {}, {})).rejects.toMatchObject({ code: 'egress_refused' });
  expect(dialled).toEqual([]);
});

test('it dials only an address that it checked, and checks each redirect', async () => {
  const { gate, dialled } = gateWith();
  await expect(gate.fetch('http://mixed.test/?to=http://private.test', {}, {})).rejects.toMatchObject({
    code: 'egress_refused',
  });
  expect(dialled).toEqual(['93.184.215.14']);
  await expect(gate.fetch('http://public.test/loop', {}, {})).rejects.toThrow('too many times');
});

test('credentials do not follow a redirect to another origin', async () => {
  const addCredentials = (url: URL, headers: Headers) =>
    void (url.host === 'public.test' && headers.set('x-key', 'k'));
  const response = await gateWith().gate.fetch(
    'http://public.test/?to=http://other.test',
    { headers: { authorization: 'a' }, addCredentials },
    {},
  );
  expect(
    Object.keys((await response.json()) as object).filter((name) => /x-key|authorization/.test(name)),
  ).toEqual([]);
});

test('a kept connection does not serve a call without the right to it', async () => {
  const { gate } = gateWith();
  await (await gate.fetch('http://private.test', {}, { privateHosts: ['private.test'] })).text();
  await expect(gate.fetch('http://private.test', {}, {})).rejects.toMatchObject({ code: 'egress_refused' });
  expect((await gateWith('10.0.0.0/24').gate.fetch('http://private.test', {}, {})).status).toBe(200);
});

test('P5: a kept connection serves only its own tenant', async () => {
  const { gate, dialled } = gateWith();
  for (const tenantId of ['a', 'a', 'b', 'a']) {
    await (await gate.fetch('http://public.test', {}, { tenantId })).text();
    // The connection is free again only in the next turn of the event loop.
    await setImmediate();
  }
  expect(dialled).toHaveLength(2);
});

test("P5: a tenant's unanswered names do not hold up another's, and are dropped once nobody waits", async () => {
  const [asked, answer, stop] = [[] as string[], Promise.withResolvers<string[]>(), new AbortController()];
  const { gate } = gateWith('', async (host) => DNS[host] ?? (asked.push(host), answer.promise));
  const check = (tenantId: string, host: string, signal?: AbortSignal) =>
    gate.check({ host, port: 80 }, { tenantId, signal });
  const stuck = Array.from({ length: 100 }, (_, n) => check('a', `${n >> 1}.silent.test`, stop.signal));
  await check('b', 'public.test');
  const started = Array.from(
    { length: Number(process.env.UV_THREADPOOL_SIZE) / 4 },
    (_, n) => `${n}.silent.test`,
  );
  expect(asked).toEqual(started);
  stop.abort();
  answer.reject(new Error('EAI_AGAIN'));
  await Promise.allSettled(stuck);
  expect(asked).toEqual(started);
});

test.each([
  ['*.example.com', 'api.example.com', true],
  ['*.example.com', 'badexample.com', false],
  ['Example.com', 'example.com', true],
  ['example.com', 'example.com.evil.test', false],
  ['example.com:8443', 'example.com', false],
  ['[::1]:443', '::1', true],
  ['10.0.0.0/8', '::1', false],
  ['10.0.0.0/8', '10.1.2.3', true],
  ['10.0.0.0/8', '0xa.1', true],
  ['2130706433', '127.0.0.1', true],
  ['127.0.0.1', '::ffff:7f00:1', true],
])('%s matching %s is %s', (pattern, host, expected) => {
  expect(matchesAnyHost([pattern], { host, port: 443 })).toBe(expected);
});

test('no spelling of a private IPv4 address is public', async () => {
  const byte = fc.nat(255);
  const prefix = fc.oneof(
    byte.map((b) => [10, b]),
    byte.map((b) => [127, b]),
    fc.constantFrom([169, 254], [192, 168], [172, 31], [100, 64]),
  );
  await fc.assert(
    fc.property(prefix, byte, byte, ([a, b], c, d) => {
      const dotted = [a, b, c, d].join('.');
      const hex = `${(a! * 256 + b!).toString(16)}:${(c * 256 + d).toString(16)}`;
      expect(
        [dotted, `::ffff:${dotted}`, `::${hex}`, `64:ff9b::${hex}`, `2002:${hex}::1`].filter(isPublicAddress),
      ).toEqual([]);
    }),
    { seed: 1 },
  );
  expect(['93.184.215.14', '2606:4700::1111'].every(isPublicAddress)).toBe(true);
});
