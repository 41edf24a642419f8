import { Readable } from 'node:stream';
import { expect, test } from '@jest/globals';
import { readLines } from './lines.js';

test('lines end only at LF or CRLF, however the bytes arrive', async () => {
  const bytes = Buffer.from('\ufeffa\u2028b\r\n\nc\u2029é\nlast');
  for (const chunks of [[bytes], [...bytes].map((byte) => Buffer.of(byte))]) {
    const lines = [];
    for await (const line of readLines(Readable.from(chunks))) lines.push(line);
    expect(lines).toEqual(['a\u2028b', '', 'c\u2029é', 'last']);
  }
});
