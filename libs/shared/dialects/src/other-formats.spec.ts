import { expect, test } from '@jest/globals';
import { DIALECTS } from './dialects.js';

const call = { name: 'echo', arguments: '{}' };
const toolUse = { type: 'tool_use', id: 'a', name: 'echo', input: {} };
const item = { type: 'function_call', call_id: 'a', ...call };
const chat = { role: 'assistant', content: [], tool_calls: [{ id: 'a', function: call }] };
const FORMATS = ['openai', 'openai-responses', 'anthropic', 'gemini'] as const;

test.each<[string, unknown, string[]]>([
  ['"tools" in place of "functions"', { role: 'assistant', content: 'Hi', function_call: call }, []],
  ['format "anthropic"', [toolUse], ['anthropic']],
  ['format "anthropic"', { type: 'message', content: [toolUse] }, ['anthropic']],
  ['format "openai-responses"', [item], ['openai', 'openai-responses']],
  ['format "openai-responses"', { output: [item] }, ['openai', 'openai-responses']],
  ['format "openai"', chat, ['openai']],
  ['format "gemini"', { role: 'model', parts: [{ functionCall: { name: 'echo' } }] }, ['gemini']],
])(
  'P8: under a format that would not find its calls, a reply is refused with %s',
  (advice, reply, readers) => {
    for (const format of FORMATS) {
      const read = () => DIALECTS[format].read(reply).steps.flat();
      if (readers.includes(format)) expect(read()).toMatchObject([{ name: 'echo' }]);
      else expect(read).toThrow(advice);
    }
  },
);

test('a reply that also has the legacy field is read', () => {
  expect(DIALECTS.openai.read({ ...chat, function_call: call }).steps.flat()).toHaveLength(1);
  expect(DIALECTS.openai.read({ content: 'Hi', function_call: null }).steps.flat()).toEqual([]);
});
