import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, jest, test } from '@jest/globals';
import { ReplyMemory } from '#platform/egress';
import { MIB } from '#shared/contracts';
import { Models, type ModelMessage } from './models.js';

function ask(fetch: () => Response, content: any = 'Go', signal = new AbortController().signal) {
  const settings = { provider: 'openai', model: 'm', baseUrl: 'https://model.invalid/v1' };
  const parts = [
    {},
    { get: () => ({ privateHosts: [] }) },
    { find: () => undefined },
    { fetch },
    { create: () => ({ get: () => settings }) },
  ];
  const messages: ModelMessage[] = [{ role: 'user', content }];
  return new Models(...(parts as [any, any, any, any, any])).complete('t', {
    instructions: 'Answer',
    messages,
    signal,
  });
}
const reply = (content: string) =>
  Response.json({ choices: [{ index: 0, message: { role: 'assistant', content }, finish_reason: 'stop' }] });

test("P5: a model's large reply takes a place among the tenant's large replies, and frees it", async () => {
  const text = 'a '.repeat(0.6 * MIB);
  const others = Array.from({ length: 8 }, () => new ReplyMemory('t', new AbortController().signal));
  await Promise.all(others.map((memory) => memory.add(2 * MIB)));
  expect((await ask(() => reply('Short'))).text).toBe('Short');

  const waits = Promise.withResolvers<undefined>();
  const add = jest.spyOn(ReplyMemory.prototype, 'add');
  add.mockImplementationOnce(function (this: ReplyMemory, bytes) {
    waits.resolve(undefined);
    return this.add(bytes);
  });
  const stop = new AbortController();
  const waiting = ask(() => reply(text), 'Go', stop.signal);
  await waits.promise;
  stop.abort(new Error('Stopped'));
  await expect(waiting).rejects.toThrow('Stopped');
  await expect(add.mock.results[0]!.value).rejects.toThrow('Stopped');
  add.mockRestore();

  others[0]!.free();
  for (let turn = 0; turn < 2; turn++) expect((await ask(() => reply(text))).text).toHaveLength(text.length);
  for (const memory of others) memory.free();
});

test('the SDK downloads no file, since that would not pass the gate', async () => {
  const server = createServer((_, response) => response.end()).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const data = new URL(`http://127.0.0.1:${(server.address() as any).port}/a.wav`);
  const asked = ask(() => reply('Heard'), [{ type: 'file', mediaType: 'audio/wav', data }]);
  await expect(asked.finally(() => server.close())).rejects.toThrow('Skillyard does not download it');
});
