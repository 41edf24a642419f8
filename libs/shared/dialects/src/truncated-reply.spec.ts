import { expect, test } from '@jest/globals';
import { DIALECTS } from './dialects.js';

const use = { type: 'tool_use', id: '1', name: 'echo', input: {} };
const toolCall = { id: '1', function: { name: 'echo', arguments: '' } };
const item = { type: 'function_call', call_id: '1', name: 'echo', arguments: '' };
const part = { functionCall: { name: 'echo' } };
const chat = (finish_reason: string) => ({
  choices: [{ finish_reason, message: { tool_calls: [toolCall, toolCall] } }],
});
const candidate = (end: object, parts: object[]) => ({ candidates: [{ ...end, content: { parts } }] });

test.each<[keyof typeof DIALECTS, unknown, boolean[]]>([
  ['anthropic', { stop_reason: 'max_tokens', content: [use, use] }, [false, true]],
  ['anthropic', { stop_reason: 'refusal', content: [use] }, [true]],
  ['anthropic', { stop_reason: 'max_tokens', content: [use, { type: 'text', text: 'And' }] }, [false]],
  ['anthropic', { stop_reason: 'tool_use', content: [use] }, [false]],
  ['openai', chat('length'), [false, true]],
  ['openai', chat('content_filter'), [false, true]],
  ['openai', chat('tool_calls'), [false, false]],
  ['openai-responses', { status: 'incomplete', output: [item, item] }, [false, true]],
  ['openai-responses', { status: 'incomplete', output: [item, { type: 'message' }] }, [false]],
  [
    'openai-responses',
    { status: 'incomplete', incomplete_details: { reason: 'steered' }, output: [item] },
    [false],
  ],
  ['openai-responses', [item, { ...item, status: 'incomplete' }], [false, true]],
  ['openai-responses', { status: 'completed', output: [item] }, [false]],
  ['gemini', candidate({ finishReason: 'MAX_TOKENS' }, [part, part]), [false, true]],
  ['gemini', candidate({ finish_reason: 'SAFETY' }, [part]), [true]],
  ['gemini', candidate({ finishReason: 'MAX_TOKENS' }, [part, { text: 'And' }]), [false]],
  ['gemini', candidate({ finishReason: 'STOP' }, [part]), [false]],
])('only a call that may have been cut has a flaw: %s %j', (format, reply, flawed) => {
  const calls = DIALECTS[format].read(reply).steps.flat();
  expect(calls.map(({ flaw }) => flaw !== undefined)).toEqual(flawed);
});
