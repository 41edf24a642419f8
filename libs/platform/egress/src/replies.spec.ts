import { expect, test } from '@jest/globals';
import { withCheckedBody } from './replies.js';

const check = (encoding: string) =>
  withCheckedBody(
    'tenant',
    new Response('x', { status: 500, headers: { 'skillyard-given-encoding': encoding } }),
    { host: 'api.test', port: 443 },
  );

test.each(['zstd', 'gzip, ZSTD', 'br, gzip', 'gzip,BR'])('the encoding %s is refused', (encoding) => {
  expect(() => check(encoding)).toThrow('is not supported');
});

// Far longer than a real header, so that a quadratic search would not end.
test.each(['br ', ','])('P5: an encoding that repeats "%s" is checked in linear time', async (part) => {
  expect(await check(part.repeat(1_000_000)).text()).toBe('x');
});
