import { mapSubschemas, type JsonObject } from '#shared/contracts';

const MAX_REPEATS = 2000;
const COUNTS = {
  minLength: 'At least # characters.',
  maxLength: 'At most # characters.',
  minItems: 'At least # items.',
  maxItems: 'At most # items.',
};

const fitsGrammar = (pattern: string): boolean => /^\^.*\$$/s.test(pattern) && !/\\[^.]/.test(pattern);

/**
 * llama.cpp turns all of a request's schemas into one grammar. It refuses the request for a pattern that is not
 * anchored, and gives up the grammar for an escape such as `\d` or a count of 2,000. Those are told in words.
 */
export function withinGrammarLimits(schema: JsonObject): JsonObject {
  const node = mapSubschemas(schema, withinGrammarLimits);
  const notes = Object.entries(COUNTS)
    .filter(([keyword]) => Number(node[keyword]) >= MAX_REPEATS)
    .map(([keyword, note]) => ({ keyword, note: note.replace('#', String(node[keyword])) }));
  if (typeof node.pattern === 'string' && !fitsGrammar(node.pattern))
    notes.push({ keyword: 'pattern', note: `Must match ${node.pattern}` });
  if (notes.length === 0) return node;
  for (const { keyword } of notes) Reflect.deleteProperty(node, keyword);
  return {
    ...node,
    description: [node.description, ...notes.map(({ note }) => note)].filter(Boolean).join(' '),
  };
}
