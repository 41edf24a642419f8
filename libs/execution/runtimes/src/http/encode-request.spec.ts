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

test.each([
  [['text/csv', 'image/*'], 'image/png', 'image/png'],
  [['text/csv', 'image/*'], `image/${'-'.repeat(15_000)}`, `image/${'-'.repeat(15_000)}`],
  [[...Array(1000).fill('text/csv'), 'image/*'], 'image/png', 'text/csv'],
])(
  "P5: a file's type is matched against the first 1,000 that the API takes (case %#)",
  async (fileTypes, contentType, sent) => {
    const request: any = { url: '', method: 'POST', headers: {}, body: { file: {}, fileTypes } };
    const encoded = await encodeRequest(request, async () => ({
      name: 'a',
      contentType,
      size: 0,
      read: () => [],
    }));
    expect(new Headers(encoded.headers as any).get('content-type')).toBe(sent);
  },
);
