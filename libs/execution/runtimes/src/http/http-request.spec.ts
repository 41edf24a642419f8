import { expect, test } from '@jest/globals';
import { buildBoundedRequest, buildRequest } from './http-request.js';

const buildUrl = (url: string, args: any) =>
  buildRequest({ runtime: 'http', method: 'GET', url, argumentsIn: 'query' }, args).url;

test.each([
  ['http://{host}/api', { host: 'hub:8080' }, 'http://hub:8080/api'],
  ['http://a.example/{id}', { id: 'a:b' }, 'http://a.example/a%3Ab'],
  ['http://a.example/?q={q}&in={in}', { q: '', in: '..' }, 'http://a.example/?q=&in=..'],
  ['http://a.example/?q={q}&page={page}', { q: 'a&b', n: 1 }, 'http://a.example/?q=a%26b&n=1'],
])('%s with %j is %s', (url, args, wanted) => {
  expect(buildUrl(url, args)).toBe(wanted);
});

test.each(['a b', 'other.example/', 'other.example:80', 'me@other.example#', ''])(
  '%j is refused as part of a host',
  (region) => {
    expect(() => buildUrl('https://{region}.a.example/', { region })).toThrow(
      expect.objectContaining({ code: 'invalid_arguments' }),
    );
  },
);

test('arguments that a query would multiply are refused', () => {
  const parameters = [{ name: 'filter', argument: 'filter', in: 'query', style: 'deepObject' }];
  const binding: any = { method: 'GET', url: 'http://a.example/', argumentsIn: { parameters } };
  const build = (key: string) =>
    buildBoundedRequest({ binding, inputSchema: {}, args: { filter: { [key]: Array(1000).fill(0) } } });

  expect(build('a').url).toContain('filter%5Ba%5D%5B999%5D=0');
  expect(() => build('a'.repeat(2000))).toThrow(expect.objectContaining({ code: 'too_large' }));
});

test('P5: an address that repeats an argument is refused before it is built', () => {
  const binding: any = { method: 'GET', url: `http://a.example/${'{a}'.repeat(2000)}`, argumentsIn: 'query' };
  const args = { a: 'a'.repeat(500_000) };
  expect(() => buildBoundedRequest({ binding, inputSchema: {}, args })).toThrow('16 times');
});
