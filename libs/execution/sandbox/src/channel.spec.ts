import { PassThrough } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { z } from 'zod';
import { Channel } from './channel.js';

const NOTE = '{"jsonrpc":"2.0","method":"note","params":{}}';

test.each(['', '1', 'null', '{}', '[]', `[${NOTE}]`])('nothing is read after the line %j', async (line) => {
  const [stdin, stdout, stderr] = [new PassThrough(), new PassThrough(), new PassThrough()];
  const channel = new Channel({ stdin, stdout, stderr, ended: new Promise(() => {}), kill: async () => {} });
  let notes = 0;
  channel.on('note', z.unknown(), () => void notes++);
  stdout.write(`${NOTE}\n${line}\n${NOTE}\n`);
  await nextTurn();
  expect(channel.closed.reason).toMatchObject({ code: 'sandbox_failed' });
  expect(notes).toBe(1);
});
