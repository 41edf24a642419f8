import { expect, test } from '@jest/globals';
import { Issuers } from './issuers.js';

test('P5: a tenant has one issuer in memory, which a provider that does not answer does not replace', async () => {
  const gate = { fetch: () => Promise.reject(new Error('down')) };
  const issuers = new Issuers(gate as any, { get: async () => ({ privateHosts: [] }) } as any);
  const [first, other] = [issuers.get('a', 'https://one.test'), issuers.get('b', 'https://one.test')];
  await expect(issuers.connect('a', 'https://two.test')).rejects.toThrow('did not answer');
  expect(issuers.get('a', 'https://one.test')).toBe(first);
  issuers.get('a', 'https://two.test');
  expect(issuers.get('a', 'https://one.test')).not.toBe(first);
  expect(issuers.get('b', 'https://one.test')).toBe(other);
});
