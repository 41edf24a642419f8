import type { JsonObject } from '#shared/contracts';
import { geminiParameters } from './gemini.js';
import { normalizeSchema } from './normalize/normalize.js';
import { measureExpansion, type Outcome, type Memoized } from './memoize.js';
import { exportedSchema, listedSchema, mcpOutputSchema, mcpSchema, portableSchema } from './schemas.js';
import { writeData, writeParameter } from './typescript.js';

const VARIANTS: Memoized<unknown>[] = [
  normalizeSchema,
  listedSchema,
  portableSchema,
  exportedSchema,
  mcpSchema,
  mcpOutputSchema,
  writeParameter,
  writeData,
];

interface SchemaVariants {
  /** Most variants of a schema are equal, and each copy would stay in memory. */
  distinct: Outcome<unknown>[];
  /** `measureExpansion` of each of `distinct`. */
  expansions: number[];
  /** For each of `VARIANTS`, its index in `distinct`. */
  indexes: number[];
  gemini?: Outcome<JsonObject>;
}

/** Every variant of a large schema, for a thread to work out. JSON text crosses threads faster than objects do. */
export function deriveSchemaVariants(schemaJson: string): string {
  const schema = JSON.parse(schemaJson) as JsonObject;
  const exported = exportedSchema.outcome(schema);
  const gemini = 'result' in exported ? geminiParameters.outcome(exported.result) : undefined;
  const outcomes = VARIANTS.map((variant) => variant.outcome(schema));
  const texts = outcomes.map((outcome) => JSON.stringify(outcome));
  const distinctTexts = [...new Set(texts)];
  const distinct = distinctTexts.flatMap((text) => outcomes[texts.indexOf(text)] ?? []);
  return JSON.stringify({
    distinct,
    expansions: distinct.map((outcome) => measureExpansion(schema, outcome)),
    indexes: texts.map((text) => distinctTexts.indexOf(text)),
    gemini,
  } satisfies SchemaVariants);
}

/** Remembers what `deriveSchemaVariants` gave, once parsed, so that asking for any variant costs nothing. */
export function cacheSchemaVariants(schema: JsonObject, variants: unknown): void {
  const { distinct, expansions, indexes, gemini } = variants as SchemaVariants;
  for (const [position, index] of indexes.entries()) {
    const outcome = distinct[index];
    if (outcome) VARIANTS[position]?.adopt(schema, outcome, expansions[index]);
  }
  if (gemini) geminiParameters.adopt(exportedSchema(schema), gemini);
}

/** Whether every variant is remembered. They then stay for the rest of the step. */
export const hasSchemaVariants = (schema: JsonObject): boolean =>
  VARIANTS.every((variant) => variant.has(schema));
