import { expect, test } from '@jest/globals';
import { copySkill } from './layout.js';

test.each([1, 5_000_000])(
  'a script of %d lines loses its mark and its CRLFs, and nothing else',
  async (lines) => {
    let written = new Map<string, Uint8Array>();
    const sandbox: any = { folder: () => ({ writeAll: async (files: typeof written) => (written = files) }) };
    const saved = Buffer.from(`\xef\xbb\xbf\xe9\r${'\r\n'.repeat(lines)}`, 'latin1');
    await copySkill(
      't',
      sandbox,
      new Map([
        ['a.sh', saved],
        ['a.txt', saved],
      ]),
    );
    expect(Buffer.from(`\xe9\r${'\n'.repeat(lines)}`, 'latin1').equals(written.get('a.sh')!)).toBe(true);
    expect(written.get('a.txt') === saved).toBe(true);
  },
);
