import { expect, test } from '@jest/globals';
import { resolveStepArguments } from './sequence-arguments.js';

test('a step takes no part of a result that was cut', () => {
  const take = (path: string[], data: unknown) =>
    resolveStepArguments({ tool: 'echo', args: { message: { step: 0, path } } }, {}, [
      { output: 'start', data, truncated: true },
    ]);

  expect(take(['data', 'id'], { id: 7 })).toEqual({ message: 7 });
  expect(() => take(['output'], { id: 7 })).toThrow('step 1 was cut short');
  expect(() => take(['data'], null)).toThrow('step 1 was cut short');
});

test('a step takes no field that its tool cut, and may take the others', () => {
  const data = { exitCode: 0, stdout: 'start', truncatedFields: ['stdout'] };
  const take = (...path: string[]) =>
    resolveStepArguments({ tool: 'echo', args: { message: { step: 0, path } } }, {}, [
      { output: '', data, truncated: true },
    ]);

  expect(take('data', 'exitCode')).toEqual({ message: 0 });
  expect(() => take('data', 'stdout')).toThrow('cut short');
  expect(() => take('data')).toThrow('cut short');
});

test("a step's arguments are held to a size, counting each use of a value", () => {
  const resolve = (maxBytes: number) =>
    resolveStepArguments(
      { tool: 'echo', args: { a: { param: 'x' }, b: { param: 'x' } } },
      { x: 'é' },
      [],
      maxBytes,
    );
  const size = Buffer.byteLength('{"a":"é","b":"é"}');

  expect(resolve(size)).toEqual({ a: 'é', b: 'é' });
  expect(() => resolve(size - 1)).toThrow(`over ${size - 1} bytes`);
});

test('a step may take an item of a list that was cut, unless the items are cut too', () => {
  const take = (truncatedFields: string[], ...path: (string | number)[]) =>
    resolveStepArguments(
      { tool: 'echo', args: { message: { step: 0, path: ['data', 'items', ...path] } } },
      {},
      [{ output: '', data: { items: ['a'], truncatedFields }, truncated: true }],
    );

  expect(take(['items'], 0)).toEqual({ message: 'a' });
  expect(() => take(['items'])).toThrow('cut short');
  expect(() => take(['items'], 'length')).toThrow('cut short');
  expect(() => take(['items', 'items.*'], 0)).toThrow('cut short');
});

test('P8: null is missing where it would become text', () => {
  const resolve = (source: any) =>
    resolveStepArguments({ tool: 'x', args: { u: source } }, { id: null }, [
      { output: '', data: { id: null } },
    ]);
  expect(() => resolve({ step: 0, path: ['data', 'id'], prefix: '/users/' })).toThrow(
    'step 1 has no data.id',
  );
  expect(resolve({ param: 'id', suffix: '.txt' })).toEqual({});
  expect(resolve({ step: 0, path: ['data', 'id'] })).toEqual({ u: null });
});
