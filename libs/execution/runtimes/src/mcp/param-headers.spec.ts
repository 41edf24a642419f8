import { expect, test } from '@jest/globals';
import { toParamHeaders } from './param-headers.js';

function countHeaders(count: number) {
  const names = Array.from({ length: count }, (_, index) => `h${index}`);
  const properties = Object.fromEntries(names.map((name) => [name, { 'x-mcp-header': name }]));
  const inner = Object.fromEntries(names.map((name) => [name, 1]));
  return Object.keys(toParamHeaders({ properties: { inner: { properties } } }, { inner })).length;
}

test('P5: the headers that a schema asks for are bounded', () => {
  expect(countHeaders(1000)).toBe(1000);
  expect(() => countHeaders(3000)).toThrow('over 32768 characters');
});
