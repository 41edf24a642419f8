import { Socket } from 'node:net';
import { expect, test } from '@jest/globals';
import { send } from './smtp.js';

test('a reply to an overlong address is refused before it is parsed', async () => {
  const letter = { to: `${'@'.repeat(3000)} x`, subject: '', text: '', attachments: [] };
  await expect(send(new Socket(), {} as any, { address: 'me@a.test' } as any, letter)).rejects.toThrow(
    'to: may have 2000 characters at most.',
  );
});

test.each([
  'Ann <ann@x.test> Bob <bob@y.test>',
  '<ann@x.test> <bob@y.test>',
  'ann@x.test <bob@y.test>',
  '<ann@x> <bob@y>',
])('P8: %s is refused, since one of them would get no mail', async (cc) => {
  const to =
    '"bob@y.test" <ann@x.test>, Team @ X <team@x.test>, Support@Acme <help@acme.test>, Cy@x.test <cy@x.test>, di@x.test (di@y.test)';
  const letter = { to, cc, subject: '', text: '', attachments: [] };
  await expect(send(new Socket(), {} as any, { address: 'me@a.test' } as any, letter)).rejects.toThrow(
    'cc: must be mail addresses on one line, with commas',
  );
});
