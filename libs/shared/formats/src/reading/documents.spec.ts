import { expect, test } from '@jest/globals';
import { loadSequence } from '../sequence.js';
import { readJson, readYaml } from './documents.js';

const ROUNDED = '1000000000000000001';

test('a default that parsing would round is left out, in JSON and in YAML', () => {
  const text = `{"a": {"default": ${ROUNDED}}, "b": {"default": "${ROUNDED}"}, "c": {"default": 1000000000000000000}}`;
  const expected = { a: {}, b: { default: ROUNDED }, c: { default: 1e18 } };
  expect(readJson({ path: 'a.json', content: Buffer.from(text) }).value).toEqual(expected);
  expect(readYaml('a.yaml', text).value).toEqual(expected);
});

test("a sequence's constant that parsing would round is refused", () => {
  const steps = `[{"tool": "echo", "args": {"id": {"value": ${ROUNDED}}}}]`;
  const content = Buffer.from(`{"name": "a", "description": "A.", "steps": ${steps}}`);
  expect(() => loadSequence(new Map([['sequence.json', content]]))).toThrow(
    /steps.0.args.id.value: is too large/,
  );
});
