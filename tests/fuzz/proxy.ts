import 'reflect-metadata';
import assert from 'node:assert/strict';
import { Duplex } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import * as fc from 'fast-check';
import type { Config } from '#platform/config';
import type { EgressRights, Gate } from '#platform/egress';
import { KIB, Problem } from '#shared/contracts';
import { NetworkAccessFactory } from '#execution/sandbox';
import type { Secret } from '#security/vault';
import { CertificateAuthority } from '../../libs/execution/sandbox/src/network/certificate-authority.js';
import { cuts, soup, split, type Target } from './inputs.js';

const VALUE = 'planted0value0of0the0secret';
const BOUND_HOST = 'bound.test';
const authority = new CertificateAuthority();

/** The real proxy over a gate that dials nothing: it echoes each request, and refuses sockets. */
export function openOfflineProxy() {
  const sent: { host: string; text: string }[] = [];
  const refuse = () => Promise.reject(new Problem('egress_refused', 'No.'));
  const gate = {
    connect: refuse,
    async fetch(url: URL, { headers, body }: { headers: Headers; body?: Buffer }) {
      const text = `${url.href} ${JSON.stringify([...headers])} ${String(body)}`;
      sent.push({ host: url.hostname, text });
      return new Response(text, { headers: { location: url.href } });
    },
  };
  const proxy = new NetworkAccessFactory(
    { maxFileBytes: 16 * KIB } as Config,
    gate as unknown as Gate,
    authority,
  );
  const access = proxy.open({} as EgressRights);
  const secret = { tenantId: 'fuzz', name: 'KEY', value: VALUE, hosts: [BOUND_HOST], inBody: true };
  const placeholder = access.secrets.add({ salt: Buffer.alloc(1) }, secret as Secret);
  return { access, sent, placeholder };
}

const { placeholder } = openOfflineProxy();
const mostly = (usual: string[], tokens: string[]) =>
  fc.oneof(
    { arbitrary: fc.constantFrom(...usual), weight: 3 },
    { arbitrary: soup([...usual, ...tokens], 5), weight: 1 },
  );
const host = mostly([BOUND_HOST, 'other.test'], [...'@:./\\#?[]%', '443', '0', '::1', placeholder]);
const path = mostly(['/', `/${placeholder}?key=${placeholder}`], [...'/\\@%?#. ', '%00']);
const header = mostly(
  [
    `x-key: ${placeholder}`,
    `authorization: Basic ${btoa(`me:${placeholder}`)}`,
    'content-length: 4',
    'transfer-encoding: chunked',
    'connection: upgrade\r\nupgrade: websocket',
    'expect: 100-continue',
    'content-type: application/json',
  ],
  [...': ,\t\r\n', '\xff'],
);
const request = fc
  .tuple(
    fc.constantFrom('GET', 'POST', 'HEAD', 'TRACE', 'OPTIONS'),
    fc.oneof(
      path,
      fc
        .tuple(fc.constantFrom('http://', 'https://', 'ws://', 'ftp://'), host, path)
        .map((parts) => parts.join('')),
    ),
    host,
    fc.array(header, { maxLength: 3 }),
    mostly(['', 'body', `2f\r\n${placeholder}\r\n0\r\n\r\n`], ['\r\n', 'ffffffff']),
  )
  .map(([method, target, name, headers, body]) =>
    [`${method} ${target} HTTP/1.1`, `host: ${name}`, ...headers, '', body].join('\r\n'),
  );
const tunnel = host.map((name) => `CONNECT ${name}:443 HTTP/1.1\r\n\r\n`);
const tlsRecord = soup(['\x03\x01', '\x00', '\x01', '\x05']).map((rest) => `\x16${rest}`);

/** Whatever a sandbox sends, and however it hangs up, the secret goes only to its host and never comes back. */
export const webProxy: Target<[string[], number[], boolean]> = {
  input: fc.tuple(
    fc.array(fc.oneof(request, request, request, tunnel, tunnel, tlsRecord), { maxLength: 3 }),
    cuts,
    fc.boolean(),
  ),
  async check([messages, positions, isCutShort]) {
    const { access, sent } = openOfflineProxy();
    let answer = '';
    const connection = new Duplex({
      read: () => undefined,
      write(bytes, _, done) {
        answer += bytes;
        done();
      },
    }).on('error', () => undefined);
    access.accept(connection);
    for (const piece of split(Buffer.from(messages.join(''), 'latin1'), positions)) {
      connection.push(piece);
      await nextTurn();
    }
    for (let turns = isCutShort ? 0 : 50; turns > 0 && !connection.writableEnded; turns--) await nextTurn();
    connection.destroy();
    await nextTurn();
    assert(!answer.includes(VALUE), 'The secret came back.');
    assert.deepEqual(
      sent.filter(({ host: name, text }) => text.includes(VALUE) && name.replace(/\.$/, '') !== BOUND_HOST),
      [],
    );
  },
};
