import { expect, test } from '@jest/globals';
import { renderResult } from './results.js';

test("P5: only the start of an output is searched for the error's message", () => {
  const render = (output: string) =>
    renderResult({ status: 'failed', output, artifacts: [], error: { code: 'x', message: 'Broken.' } } as any)
      .text;
  expect(render('So: Broken.')).toBe('So: Broken.');
  const long = `${'a'.repeat(40_000)}Broken.`;
  expect(render(long)).toBe(`Broken.\n${long}`);
});

test("P8: a model is shown a call's note", () => {
  const call: any = { status: 'succeeded', output: '[1]', note: 'More', artifacts: [] };
  expect(renderResult(call)).toEqual({ text: '[1]\n[More]', notes: ['[More]'], isError: false });
});
