import { expect, test } from '@jest/globals';
import { HttpRequestTool } from './http-request.js';

test('P5: a request has at most 1,000 headers', () => {
  const preview = (length: number) => {
    const headers = Object.fromEntries(Array.from({ length }, (_, index) => [`h${index}`, '']));
    const call: any = { args: { url: 'https://a.test/', method: 'GET', headers } };
    return new HttpRequestTool({} as any, {} as any).preview(call);
  };
  expect(Object.keys(preview(1000).headers as object)).toHaveLength(1000);
  expect(() => preview(1001)).toThrow('at most 1000');
});

test('P8: a dry run shows no header that is replaced', () => {
  const preview = (headers: object) => {
    const call: any = { args: { url: 'https://a.test/', method: 'GET', headers } };
    return new HttpRequestTool({} as any, {} as any).preview(call);
  };
  expect(preview({ Host: 'b.test' }).headers).toEqual({});
  expect(preview({ Host: 'A.test:443', 'Sec-Fetch-Mode': 'navigate' }).headers).toEqual({});
});
