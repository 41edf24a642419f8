import { Socket } from 'node:net';
import { expect, test } from '@jest/globals';
import { send } from './smtp.js';

test('a reply to an overlong address is refused before it is parsed', async () => {
  const letter = { to: `${'@'.repeat(3000)} x`, subject: '', text: '', attachments: [] };
  await expect(send(new Socket(), {} as any, { address: 'me@a.test' } as any, letter)).rejects.toThrow(
    'to: may have 2000 characters at most.',
  );
});
