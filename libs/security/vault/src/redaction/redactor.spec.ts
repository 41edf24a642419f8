import { expect, test } from '@jest/globals';
import { Redactor } from './redactor.js';

const redactor = (paths: string[]) => new Redactor('t', { paths }, Buffer.alloc(1));

test('P5: a search for values that outgrows the event loop still finds them', async () => {
  const paths = Array.from({ length: 100 }, (_, index) => `args.a.*.x${index}`);
  const args = { a: [...Array(50_000).fill(0), { x99: 'hidden' }] };
  expect(await redactor(paths).findValues(() => ({ args }))).toEqual(['hidden']);
});

test('a search that cannot be finished masks the whole record', async () => {
  const paths = Array.from({ length: 50_000 }, (_, index) => `args.a.*.x${index}`);
  const values = await redactor(paths).findValues(() => ({ args: { a: Array(500_000).fill(0) } }));
  expect(await redactor(paths).mask({ output: 'text' }, values)).toEqual({ output: '[redacted]' });
});
