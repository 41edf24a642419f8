import { search, TreeInterpreter, type JSONValue } from '@jmespath-community/jmespath';
import {
  assertSearchable,
  decodeStrictly,
  measureNesting,
  MAX_RESULT_DEPTH,
  MIB,
  errorMessage,
  findInexactNumber,
  Problem,
  quoteLongIntegers,
} from '#shared/contracts';

/** V8 ends the whole process if a string that is much longer is split into characters. */
const MAX_BUILT_CHARS = 64 * MIB;

const SEARCHES = /^(contains|find_|replace|split|trim)/;

// A thread cannot be stopped inside one of V8's string functions.
// The check is on the class, since each `let` makes a runtime of its own.
type Runtime = typeof TreeInterpreter.runtime;
const runtime = Object.getPrototypeOf(TreeInterpreter.runtime) as {
  callFunction: (this: Runtime, ...args: Parameters<Runtime['callFunction']>) => JSONValue;
};
const { callFunction } = runtime;
runtime.callFunction = function (name, args) {
  const [text, needle] = args;
  if (typeof text === 'string' && typeof needle === 'string' && SEARCHES.test(name))
    assertSearchable(text, needle);
  const value = callFunction.call(this, name, args);
  if (typeof value === 'string' && value.length > MAX_BUILT_CHARS) throw new RangeError('Too long');
  return value;
};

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
    return search(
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

/** Runs on a thread. Gives JSON text, which costs less to hand over than a large value. */
export function selectJson(input: Selection): string {
  const picked = evaluate(parse(input), input.expression);
  // Wrapped, so that what JSON cannot hold becomes null.
  const json = JSON.stringify([picked]).slice(1, -1);
  if (json.length > input.maxChars || measureNesting(json).deepest >= MAX_RESULT_DEPTH)
    throw new Problem('too_large', 'What select picks is too large or too deeply nested. Pick less.');
  if (findInexactNumber(picked))
    throw new Problem(
      'invalid_arguments',
      'select: the result has an integer that is too large to be exact.',
    );
  return json;
}
