import { expect, test } from '@jest/globals';
import { findClientAddress } from './client-address.js';

test('a sender cannot choose its address, with or without a trusted proxy', () => {
  const request: any = {
    headers: { 'x-forwarded-for': 'chosen, appended' },
    socket: { remoteAddress: 'peer' },
  };
  expect(findClientAddress(request, false)).toBe('peer');
  expect(findClientAddress(request, true)).toBe('appended');
  expect(findClientAddress({ ...request, headers: {} }, true)).toBe('peer');
});
