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

const tooLong = (): Error => new Error(`It builds a value that is longer than ${MAX_VALUE_LENGTH}`);

/** Adds `NAMEBounded` for each search method, and for `join`. */
export function registerBoundedSearches(environment: Environment): void {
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
  const join = library.parse('items.join(separator)');
  const joinBounded = (items: unknown[], separator = ''): unknown => {
    let length = -separator.length;
    for (const item of items) length += separator.length + (typeof item === 'string' ? item.length : 0);
    if (length > MAX_VALUE_LENGTH) throw tooLong();
    return join({ items, separator });
  };
  for (const types of ['', 'string'])
    environment.registerFunction(`list<string>.joinBounded(${types}): string`, joinBounded);
}

/** Makes a node use the bounded search, and throw if it builds too long a value. */
export function boundNode(node: ConditionNode): void {
  if (node.op !== '+' && node.op !== 'rcall') return;
  const method = node.args as unknown[];
  if (method[0] === 'join' || SEARCHES.some(({ name }) => name === method[0]))
    method[0] = `${String(method[0])}Bounded`;
  const { evaluate } = node.meta;
  node.meta.evaluate = (...args) => {
    const value = evaluate(...args);
    const hasLength = typeof value === 'string' || Array.isArray(value) || value instanceof Uint8Array;
    if (hasLength && value.length > MAX_VALUE_LENGTH) throw tooLong();
    return value;
  };
}
