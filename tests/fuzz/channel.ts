import assert from 'node:assert/strict';
import { PassThrough } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import * as fc from 'fast-check';
import { z } from 'zod';
import { Problem } from '#shared/contracts';
import { Channel } from '../../libs/execution/sandbox/src/channel.js';
import { Relay } from '../../libs/execution/sandbox/src/network/relay.js';
import { cuts, damaged, jsonFrom, soup, split, type Target } from './inputs.js';
import { openOfflineProxy } from './proxy.js';

const data = btoa('GET http://bound.test/ HTTP/1.1\r\nhost: bound.test\r\n\r\n');
const honest = fc
  .constantFrom<object>(
    { id: 1, result: 'done' },
    { id: 1, error: { code: 1, message: 'No.', data: { code: 'not_found', exitCode: null } } },
    { method: 'connect', params: { connection: 1 } },
    { id: 7, method: 'receive', params: { connection: 1, data } },
    { method: 'disconnect', params: { connection: 1 } },
    { id: 8, method: 'tcp.open', params: { connection: 2, host: 'bound.test', port: 443 } },
    { method: 'tcp.local', params: { port: 80 } },
  )
  .map((message) => ({ jsonrpc: '2.0', ...message }));
const message = damaged(
  honest,
  jsonFrom(['id', 'result', 'error', 'method', 'params', 'message', 'code', 'connect']),
);
const line = fc.oneof(
  { arbitrary: honest.map((value) => JSON.stringify(value)), weight: 8 },
  {
    arbitrary: fc.oneof(message, fc.array(message, { maxLength: 2 })).map((value) => JSON.stringify(value)),
    weight: 8,
  },
  { arbitrary: soup([...'{}[]":,\n\r1', 'null']), weight: 1 },
);

/** Whatever a guest sends, a request to it ends with a checked result or a `Problem`, once the guest is gone. */
export const guestChannel: Target<[string[], number[]]> = {
  input: fc.tuple(fc.array(line, { maxLength: 6 }), cuts),
  async check([lines, positions]) {
    const { promise: ended, resolve: end } = Promise.withResolvers<undefined>();
    const [stdin, stdout, stderr] = [new PassThrough().resume(), new PassThrough(), new PassThrough()];
    const channel = new Channel({ stdin, stdout, stderr, ended, kill: async () => end(undefined) });
    new Relay(channel).serve(openOfflineProxy().access, false);
    let outcome: unknown;
    const note = (value: unknown) => void (outcome = value);
    channel.request('run', {}, z.string()).then(note, note);
    for (const piece of split(Buffer.from(`${lines.join('\n')}\n`), positions)) {
      stdout.write(piece);
      await nextTurn();
    }
    end(undefined);
    await nextTurn();
    assert(
      typeof outcome === 'string' || outcome instanceof Problem,
      `The request ended with ${String(outcome)}`,
    );
  },
};
