import { expect, test } from '@jest/globals';
import { Scrubber } from '#security/vault';
import { httpResult } from './http-result.js';

const [GERMAN, KEY] = ['Überraschung-2024-x7Kq', 'sk-live-4f9a8b7c6d5e'];

async function receive(secret: string, body: Buffer, type: string, status = 401) {
  const scrubber = new Scrubber();
  scrubber.add(secret);
  const attach = async () => ({});
  const call: any = { scrubber, attach, tenant: { id: 't' }, maxDataBytes: 1e6, reserveMemory() {} };
  const response = new Response(new Uint8Array(body), { status, headers: { 'content-type': type } });
  return scrubber.json(await httpResult(call, response));
}

test.each([
  ['ISO-8859-1', GERMAN, Buffer.from(`bad ${GERMAN}.`), 'bad [secret].'],
  ['koi8-r', GERMAN, Buffer.from(`bad ${GERMAN}.`), 'bad [secret].'],
  ['utf-8', GERMAN, Buffer.from(`bad ${GERMAN}.`, 'latin1'), 'bad [secret].'],
  ['shift_jis', KEY, Buffer.from(`\x93${KEY}`, 'latin1'), '甜secret]'],
  ['utf-16le', KEY, Buffer.from(KEY), Buffer.from('[secret]').toString('utf16le')],
  ['utf-16le', KEY, Buffer.from(`bad ${KEY} key`, 'utf16le'), 'bad [secret] key'],
])('P6: a secret is masked in a reply labelled %s', async (charset, secret, body, output) => {
  expect(await receive(secret, body, `text/plain; charset=${charset}`)).toMatchObject({ output });
});

test('P6: the preview of a long reply is masked whatever its character set', async () => {
  const body = Buffer.from(`bad ${GERMAN}.`.padEnd(11 << 20));
  const { output } = await receive(GERMAN, body, 'text/plain; charset=koi8-r', 200);
  expect(output).toContain('bad [secret].');
});

test('JSON that holds a secret as a number still parses', async () => {
  const type = 'application/json; charset=ISO-8859-1';
  expect((await receive('4711', Buffer.from('{"pin":4711}'), type, 200)).data).toEqual({ pin: '[secret]' });
});
