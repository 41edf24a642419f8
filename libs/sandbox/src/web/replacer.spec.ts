import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { Replacer } from './replacer.js';

test('a stream gives the same result however it is cut into chunks', async () => {
  const word = (minLength: number) =>
    fc.string({ unit: fc.constantFrom('a', 'b', '.', '\n'), minLength, maxLength: 5 });
  const property = fc.asyncProperty(
    fc.array(word(1), { maxLength: 3 }),
    fc.array(word(0)),
    async (sought, chunks) => {
      const replacer = new Replacer(new Map(sought.map((value, index) => [value, `<${index}>`])));
      const streamed = await text(replacer.stream(Readable.from(chunks.map((chunk) => Buffer.from(chunk)))));
      expect(streamed).toBe(replacer.text(chunks.join('')));
      for (const value of sought) expect(streamed).not.toContain(value);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 1000 });
});
