import { hash } from 'node:crypto';
import type { Variable } from './schema.js';

type Words = (string | null | undefined)[];

/** A word for a variable's name that tells items apart, whatever their order. */
export function toFingerprint(...identity: Words): string {
  return hash('sha256', JSON.stringify(identity)).slice(0, 6);
}

export function toVariableName(...words: Words): string {
  return words
    .filter(Boolean)
    .join('_')
    .toUpperCase()
    .replace(/[^A-Z\d]+/g, '_')
    .replace(/^\d/, '_$&');
}

/**
 * Makes up names of environment variables, each of them once. The words must identify the item: a name that
 * passed to another item when one is added or removed would hand that item the first one's value.
 */
export class VariableNames {
  readonly taken = new Set<string>();

  add(...words: Words): Variable {
    let env = toVariableName(...words);
    for (let repeat = 0; this.taken.has(env); repeat++)
      env = toVariableName(...words, toFingerprint(...words, String(repeat)));
    this.taken.add(env);
    return { env };
  }
}
