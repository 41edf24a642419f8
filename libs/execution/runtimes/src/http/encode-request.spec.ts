import { expect, test } from '@jest/globals';
import { encodeRequest } from './encode-request.js';

test('P5: a multipart form has at most 1,000 parts', async () => {
  const encode = (length: number) =>
    encodeRequest(
      {
        url: '',
        method: 'POST',
        headers: {},
        body: Array.from({ length }, () => ({ name: 'a', text: 'b' })),
      },
      () => Promise.reject(new Error('The form has no file.')),
    );
  expect((await encode(1000)).upload?.size).toBeGreaterThan(50_000);
  await expect(encode(1001)).rejects.toThrow('at most 1000 parts');
});
