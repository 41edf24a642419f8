// A deadline cannot stop V8 inside a string function, so a condition's searches and values are bounded instead.
import { Environment } from '@marcbachmann/cel-js';
import { assertSearchable, MIB } from '#shared/contracts';

const MAX_VALUE_LENGTH = 4 * MIB;
/** Bytes, and long text that is made from them, lie outside the heap, where a thread has no limit. */
const MAX_BUILT_BYTES = 64 * MIB;
const BYTE_CONVERSIONS: unknown[] = ['bytes', 'string', 'hex', 'base64'];

/** By the condition that is running. */
let builtBytes = 0;

export function resetBuiltBytes(): void {
  builtBytes = 0;
}

const SEARCHES = [
  { name: 'contains', result: 'bool', takesNumber: false },
  { name: 'indexOf', result: 'int', takesNumber: true },
  { name: 'lastIndexOf', result: 'int', takesNumber: true },
  { name: 'split', result: 'list<string>', takesNumber: true },
];

/** The part of the library's syntax tree that is used here. */
export interface ConditionNode {
  op: string;
  args: unknown;
  start: number;
  meta: { evaluate: (...args: unknown[]) => unknown };
}

const BOUNDED_METHODS = ['join', ...SEARCHES.map(({ name }) => name)];

function assertLength(length: number): void {
  if (length > MAX_VALUE_LENGTH) throw new Error(`It builds a value that is longer than ${MAX_VALUE_LENGTH}`);
}

/** A list may hold one long string many times, so the length is summed before anything is built. */
function joinBounded(parts: unknown[], separator = ''): string {
  if (!parts.every((part) => typeof part === 'string'))
    throw new Error('join(): list must contain only strings');
  assertLength(parts.reduce((sum, part) => sum + part.length + separator.length, -separator.length));
  return parts.join(separator);
}

/** Adds `NAMEBounded` for each of `BOUNDED_METHODS`. */
export function registerBoundedMethods(environment: Environment): void {
  environment.registerFunction('list<string>.joinBounded(): string', (parts: unknown[]) =>
    joinBounded(parts),
  );
  environment.registerFunction('list<string>.joinBounded(string): string', joinBounded);
  const library = new Environment({ unlistedVariablesAreDyn: true });
  for (const { name, result, takesNumber } of SEARCHES) {
    const register = (types: string, names: string): void => {
      const search = library.parse(`text.${name}(${names})`);
      environment.registerFunction(
        `string.${name}Bounded(${types}): ${result}`,
        (text: string, needle: string, number?: bigint): unknown => {
          assertSearchable(text, needle);
          return search({ text, needle, number });
        },
      );
    };
    register('string', 'needle');
    if (takesNumber) register('string, int', 'needle, number');
  }
}

/** Makes a node use the bounded method, and throw if it builds too long a value or too many bytes. */
export function boundNode(node: ConditionNode): void {
  if (!['+', 'call', 'rcall'].includes(node.op)) return;
  const method = node.args as unknown[];
  const isConversion = BYTE_CONVERSIONS.includes(method[0]);
  if (node.op === 'call' && !isConversion) return;
  if (BOUNDED_METHODS.some((name) => name === method[0])) method[0] = `${String(method[0])}Bounded`;
  const { evaluate } = node.meta;
  node.meta.evaluate = (...args) => {
    const value = evaluate(...args);
    const hasLength = typeof value === 'string' || Array.isArray(value) || value instanceof Uint8Array;
    if (!hasLength) return value;
    if (node.op !== 'call') assertLength(value.length);
    if ((isConversion || value instanceof Uint8Array) && (builtBytes += value.length) > MAX_BUILT_BYTES)
      throw new Error(`It builds more than ${MAX_BUILT_BYTES} bytes`);
    return value;
  };
}
