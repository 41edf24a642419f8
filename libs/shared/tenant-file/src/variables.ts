import type { Variable } from './schema.js';

/** Makes up names of environment variables, each of them once. */
export class VariableNames {
  readonly taken = new Set<string>();

  add(...words: (string | null | undefined)[]): Variable {
    const stem = words
      .filter(Boolean)
      .join('_')
      .toUpperCase()
      .replace(/[^A-Z\d]+/g, '_')
      .replace(/^\d/, '_$&');
    let env = stem;
    for (let number = 2; this.taken.has(env); number++) env = `${stem}_${number}`;
    this.taken.add(env);
    return { env };
  }
}
