import type { JSONValue } from '@jmespath-community/jmespath';
import {
  isLargerThan,
  decodeStrictly,
  measureJson,
  MAX_RESULT_DEPTH,
  errorMessage,
  findInexactNumber,
  Problem,
  quoteLongIntegers,
} from '#shared/contracts';
import { MAX_VALUE_CHARS, searchBounded } from './bounded-search.js';

interface Selection {
  bytes: Uint8Array;
  contentType: string;
  expression: string;
  maxChars: number;
}

function parse({ bytes, contentType }: Selection): JSONValue {
  const text = decodeStrictly(bytes, contentType);
  if (text === undefined)
    throw new Problem(
      'invalid_arguments',
      `select: this is not JSON. Its bytes are not valid in UTF-8 or the character set of ${contentType}. Copy it with saveTo.`,
    );
  try {
    return JSON.parse(quoteLongIntegers(text)) as JSONValue;
  } catch {
    throw new Problem(
      'invalid_arguments',
      'select: this is not JSON. Read it with offset, or copy it with saveTo.',
    );
  }
}

/** A raw string, a quoted name or a JSON literal. The first two may hold backticks. */
const QUOTED = /'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`[^`]*`/g;

function evaluate(value: JSONValue, expression: string): JSONValue {
  try {
    return searchBounded(
      value,
      expression.replace(QUOTED, (text) =>
        text.startsWith('`') ? `\`${quoteLongIntegers(text.slice(1, -1))}\`` : text,
      ),
    );
  } catch (error) {
    if (error instanceof RangeError) throw error;
    throw new Problem('invalid_arguments', `select: is not usable as JMESPath here. ${errorMessage(error)}`);
  }
}

const tooLarge = (): Problem =>
  new Problem('too_large', 'What select picks is too large or too deeply nested. Pick less.');

/** Runs on a thread. Gives JSON text, which costs less to hand over than a large value. */
export function selectJson(input: Selection): string {
  const picked = evaluate(parse(input), input.expression);
  // It may hold one long text many times.
  if (isLargerThan(picked, Math.max(MAX_VALUE_CHARS, input.maxChars))) throw tooLarge();
  // Wrapped, so that what JSON cannot hold becomes null.
  const json = JSON.stringify([picked]).slice(1, -1);
  if (json.length > input.maxChars || measureJson(json).deepest >= MAX_RESULT_DEPTH) throw tooLarge();
  if (findInexactNumber(picked))
    throw new Problem(
      'invalid_arguments',
      'select: the result has an integer that is too large to be exact.',
    );
  return json;
}
