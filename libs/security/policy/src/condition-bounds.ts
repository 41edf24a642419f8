// A deadline cannot stop V8 inside a string function, so a condition's searches and values are bounded instead.
import { Environment } from '@marcbachmann/cel-js';
import { assertSearchable, MIB } from '#shared/contracts';

const MAX_VALUE_LENGTH = 4 * MIB;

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

/** Makes a node use the bounded method, and throw if it builds too long a value. */
export function boundNode(node: ConditionNode): void {
  if (node.op !== '+' && node.op !== 'rcall') return;
  const method = node.args as unknown[];
  if (BOUNDED_METHODS.some((name) => name === method[0])) method[0] = `${String(method[0])}Bounded`;
  const { evaluate } = node.meta;
  node.meta.evaluate = (...args) => {
    const value = evaluate(...args);
    const hasLength = typeof value === 'string' || Array.isArray(value) || value instanceof Uint8Array;
    if (hasLength) assertLength(value.length);
    return value;
  };
}
