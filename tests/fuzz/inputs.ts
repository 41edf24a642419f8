import * as fc from 'fast-check';
import { Problem } from '#shared/contracts';

/** Names that every object already has. */
const INHERITED = ['__proto__', 'constructor', 'toString', 'valueOf', 'length'];

/** Text made of a grammar's tokens and of any characters, at times with a long run of one token. */
export function soup(tokens: string[], maxLength = 12) {
  const token = fc.constantFrom(...tokens, ...INHERITED);
  const piece = fc.oneof(
    { arbitrary: token, weight: 200 },
    { arbitrary: fc.string({ unit: 'binary', maxLength: 3 }), weight: 20 },
    { arbitrary: token.map((text) => text.repeat(Math.ceil(30_000 / (text.length || 1)))), weight: 1 },
  );
  return fc.array(piece, { maxLength, size: 'max' }).map((pieces) => pieces.join(''));
}

/** JSON whose names and texts come from `words`. */
export function jsonFrom(words: string[]) {
  const word = fc.constantFrom(...words, ...INHERITED);
  return fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(word, fc.constantFrom(null, true, false, '', 0, 1, -1, 0.5, 1e308)),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.array(fc.tuple(word, tie('value')), { maxLength: 4 }).map(Object.fromEntries),
    ),
  })).value;
}

function listPlaces(value: any): [any, string][] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.keys(value).flatMap((key) => [[value, key] as [any, string], ...listPlaces(value[key])]);
}

/** A well-formed value with up to three parts replaced or removed, which gets further into a parser than noise does. */
export function damaged(whole: fc.Arbitrary<unknown>, part: fc.Arbitrary<unknown>) {
  const edits = fc.array(fc.tuple(fc.nat(), fc.option(part, { nil: undefined })), { maxLength: 3 });
  return fc.tuple(whole, edits).map(([given, changes]): any => {
    let root = JSON.parse(JSON.stringify({ given }));
    for (const [position, value] of changes) {
      const places = listPlaces(root);
      const [parent, key] = places[position % places.length] ?? [root, 'given'];
      parent[key] = value;
      root = JSON.parse(JSON.stringify(root));
    }
    return root.given ?? null;
  });
}

export const cuts = fc.array(fc.nat(), { maxLength: 4 });

export function split(bytes: Buffer, positions: number[]) {
  const bounds = [0, ...positions.map((at) => at % (bytes.length + 1)).sort((a, b) => a - b), bytes.length];
  return bounds.slice(1).map((end, index) => bytes.subarray(bounds[index], end));
}

/** Undefined if the input was refused with a `Problem`. Any other error is a fault. */
export function unlessRefused<Value>(parse: () => Value): Value | undefined {
  try {
    return parse();
  } catch (error) {
    if (error instanceof Problem) return undefined;
    throw error;
  }
}

export interface Target<Input = any> {
  input: fc.Arbitrary<Input>;
  /** Throws if the parser mishandles the input. */
  check(input: Input): unknown;
}
