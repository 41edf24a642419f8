import { expect, test } from '@jest/globals';
import { z } from 'zod';
import { opaqueObject, opaqueValue, parseStored, storedResult } from './stored.js';

test('a stored value comes back as it was written', () => {
  const json = '{"later":1,"args":{"__proto__":{"a":1}},"name":"n"}';
  const schema = z.object({ name: z.string(), args: opaqueObject, data: opaqueValue });
  expect(JSON.stringify(parseStored(schema, json))).toBe(json);
});

test('a wrong shape is named by its path, without its value', () => {
  const parse = () => parseStored(z.object({ token: z.number() }), '{"token":"hunter2"}');
  expect(parse).toThrow(/unexpected shape.*token/s);
  expect(parse).not.toThrow('hunter2');
});

test('a result whose response was masked can be read', () => {
  const response = { status: '[secret]', '[secret]': {} };
  const result = {
    output: '',
    data: null,
    error: null,
    truncated: false,
    artifacts: [],
    hosts: [],
    response,
  };
  expect(parseStored(storedResult, JSON.stringify(result))).toEqual(result);
});
