import { search, TreeInterpreter, type JSONValue } from '@jmespath-community/jmespath';
import { asArray, assertSearchable, measureChars, MIB } from '#shared/contracts';

/** V8 ends the whole process if a string that is much longer is split into characters. */
export const MAX_VALUE_CHARS = 64 * MIB;
/** For all that one search builds. V8 also ends the process if a long string or list does not fit in a thread's heap. */
const MAX_BUILT_CHARS = 128 * MIB;
/** A list's item takes the memory of this many characters. */
const ITEM_CHARS = 4;

const SEARCHES = /^(contains|find_|replace|split|trim)/;
const BUILDING_NODES = new Set(['Function', 'Slice', 'Projection', 'ValueProjection', 'FilterProjection']);

let builtChars = 0;

function assertRoom(chars: number): void {
  if (chars > MAX_VALUE_CHARS || builtChars + chars > MAX_BUILT_CHARS) throw new RangeError('Too long');
}

function charge(chars: number): void {
  assertRoom(chars);
  builtChars += chars;
}

const countChars = (value: unknown): number =>
  typeof value === 'string' ? value.length : asArray(value).length * ITEM_CHARS;

const sumChars = (values: unknown, charsBetween: number): number =>
  asArray(values).reduce<number>((sum, value) => sum + countChars(value) + charsBetween, 0);

/** About the size of a function's result, if that can be far larger than any one argument. */
function predictChars(name: string, [first, second, third, count]: unknown[]): number {
  if (name === 'join') return sumChars(second, countChars(first));
  if (name === 'to_string') return measureChars(first, MAX_VALUE_CHARS);
  if (name !== 'replace' || typeof first !== 'string' || typeof second !== 'string') return 0;
  if (typeof count === 'number') return count * (countChars(third) + ITEM_CHARS);
  return first.split(second).length * countChars(third);
}

// A thread cannot be stopped inside one of V8's functions for strings and lists.
// The checks are on the classes, since each `let` makes an interpreter and a runtime of its own.
type Interpreter = typeof TreeInterpreter;
type Runtime = Interpreter['runtime'];

const runtime = Object.getPrototypeOf(TreeInterpreter.runtime) as {
  callFunction: (this: Runtime, ...args: Parameters<Runtime['callFunction']>) => JSONValue;
};
const { callFunction } = runtime;
runtime.callFunction = function (name, args) {
  const [text, needle, replacement, count] = args;
  if (typeof text === 'string' && typeof needle === 'string' && SEARCHES.test(name))
    assertSearchable(text, needle);
  assertRoom(predictChars(name, args));
  // Given a count, the library lets `$'` and its like stand for parts of the text, which can double it each time.
  if (name === 'replace' && count && typeof replacement === 'string')
    return callFunction.call(this, name, args.with(2, replacement.replaceAll('$', '$$$$')));
  return callFunction.call(this, name, args);
};

const interpreter = Object.getPrototypeOf(TreeInterpreter) as {
  visit: (this: Interpreter, ...args: Parameters<Interpreter['visit']>) => ReturnType<Interpreter['visit']>;
};
const { visit } = interpreter;
interpreter.visit = function (node, value) {
  if (node.type === 'Flatten') {
    const lists = this.visit(node.child, value);
    if (!Array.isArray(lists)) return null;
    charge(lists.reduce<number>((sum, list) => sum + (asArray(list).length || 1), 0) * ITEM_CHARS);
    return lists.flat();
  }
  const result = visit.call(this, node, value);
  if (BUILDING_NODES.has(node.type)) charge(countChars(result));
  return result;
};

/** A JMESPath search that throws a `RangeError` once it builds too much. */
export function searchBounded(value: JSONValue, expression: string): JSONValue {
  builtChars = 0;
  return search(value, expression);
}
