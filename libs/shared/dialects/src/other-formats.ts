import { asArray, asObject, Problem, type DialectName } from '#shared/contracts';
import type { Dialect } from './dialect.js';

/** `legacy` is the single `function_call` that Chat Completions had before `tool_calls`. */
type CallShape = DialectName | 'legacy';

function listCallShapes(reply: unknown): CallShape[] {
  const { choices, candidates, output } = asObject(reply);
  const inner = asObject(asArray(choices)[0]).message ?? asObject(asArray(candidates)[0]).content ?? output;
  const messages = [inner ?? reply].flat().map(asObject);
  const blocks = [...messages, ...messages.flatMap(({ content }) => asArray(content).map(asObject))];
  const parts = messages.flatMap((message) => asArray(message.parts).map(asObject));
  const shapes: [CallShape, boolean][] = [
    ['openai', messages.some((message) => asArray(message.tool_calls).length > 0)],
    ['openai-responses', blocks.some(({ type }) => type === 'function_call')],
    ['anthropic', blocks.some(({ type }) => type === 'tool_use')],
    ['gemini', parts.some((part) => Boolean(part.functionCall ?? part.function_call))],
    ['legacy', messages.some((message) => Boolean(asObject(message.function_call).name))],
  ];
  return shapes.flatMap(([shape, isPresent]) => (isPresent ? shape : []));
}

/** Refuses a reply whose calls are in none of the shapes that the dialect reads, since it would pass for one with no calls. */
export function refusingOtherFormats(dialect: Dialect, ...own: CallShape[]): Dialect {
  return {
    ...dialect,
    read(reply) {
      const shapes = listCallShapes(reply);
      const [other] = shapes;
      if (!other || shapes.some((shape) => own.includes(shape))) return dialect.read(reply);
      throw new Problem(
        'invalid_request',
        other === 'legacy'
          ? 'The message has a legacy function_call. Give the model "tools" in place of "functions", and send its tool_calls with the format "openai".'
          : `The message's calls are in another format. Send it with the format "${other}".`,
      );
    },
  };
}
