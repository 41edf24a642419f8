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
