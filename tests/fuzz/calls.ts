import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { DIALECTS } from '#shared/dialects';
import { damaged, jsonFrom, soup, unlessRefused, type Target } from './inputs.js';

const text = soup(
  [
    '<skill>',
    '</skill>',
    '<skill>f(',
    ')</skill>',
    '<parallel>',
    '</parallel>',
    ...'a=()"\'\\, \n',
    '"""',
    "'''",
  ],
  30,
);
const call = { id: '1', name: 'f', arguments: '{}' };
const replies = fc.constantFrom<unknown>(
  { choices: [{ message: { role: 'assistant', content: null, tool_calls: [{ id: '1', function: call }] } }] },
  { output: [{ type: 'function_call', call_id: '1', ...call }] },
  { content: [{ type: 'tool_use', ...call, input: {} }] },
  { candidates: [{ content: { role: 'model', parts: [{ functionCall: { ...call, args: {} } }] } }] },
);
const part = jsonFrom([
  'type',
  'content',
  'parts',
  'output',
  'name',
  'id',
  'role',
  'model',
  'tool_calls',
  'tool_use',
]);

/** Any reply is refused or gives named calls, and a value between quotes is read back as it was written. */
export const callSyntax: Target<[unknown, string]> = {
  input: fc.tuple(fc.oneof(text, damaged(replies, part)), text),
  check([message, value]) {
    for (const dialect of Object.values(DIALECTS)) {
      const reply = unlessRefused(() => dialect.read(message));
      const calls = reply?.steps.flat() ?? [];
      for (const { name } of calls) assert.equal(typeof name, 'string');
      reply?.messagesFor(calls.map((written) => ({ call: written, text: '', isError: false, images: [] })));
    }
    // The syntax has no way to write these.
    if (/\\|\)\s*<\/skill>/.test(value)) return;
    const written = `<skill>f(a="${value.replaceAll('"', '\\"')}", b=1)</skill>`;
    assert.deepEqual(DIALECTS.wasp.read(written).steps, [[{ name: 'f', args: { a: value, b: '1' } }]]);
  },
};
