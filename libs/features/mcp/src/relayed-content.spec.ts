import { expect, test } from '@jest/globals';
import { REDACTED_NOTE } from '#shared/contracts';
import { restoreContent } from './relayed-content.js';

test('P8: a redacted result says so', async () => {
  const call: any = { output: 'Card [redacted]', artifacts: [], redacted: true };
  expect(await restoreContent(call, {} as any)).toEqual([
    { type: 'text', text: 'Card [redacted]' },
    { type: 'text', text: `[${REDACTED_NOTE}]` },
  ]);
});
