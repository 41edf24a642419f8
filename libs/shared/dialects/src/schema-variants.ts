import type { JsonObject } from '#shared/contracts';
import { geminiParameters } from './gemini.js';
import { normalizeSchema } from './normalize/normalize.js';
import type { Outcome, Memoized } from './memoize.js';
import { exportedSchema, listedSchema, mcpOutputSchema, mcpSchema, portableSchema } from './schemas.js';

const VARIANTS: Memoized<unknown>[] = [
  normalizeSchema,
  listedSchema,
  portableSchema,
  exportedSchema,
  mcpSchema,
  mcpOutputSchema,
];

interface SchemaVariants {
  variants: Outcome<unknown>[];
  gemini?: Outcome<JsonObject>;
}

/** Every variant of a large schema, for a thread to work out. JSON text crosses threads faster than objects do. */
export function deriveSchemaVariants(schemaJson: string): string {
  const schema = JSON.parse(schemaJson) as JsonObject;
  const exported = exportedSchema.outcome(schema);
  const gemini = 'result' in exported ? geminiParameters.outcome(exported.result) : undefined;
  return JSON.stringify({
    variants: VARIANTS.map((variant) => variant.outcome(schema)),
    gemini,
  } satisfies SchemaVariants);
}

/** Remembers what `deriveSchemaVariants` gave, so that asking for any variant of the schema costs nothing. */
export function cacheSchemaVariants(schema: JsonObject, variantsJson: string): void {
  const { variants, gemini } = JSON.parse(variantsJson) as SchemaVariants;
  for (const [index, outcome] of variants.entries()) VARIANTS[index]?.adopt(schema, outcome);
  if (gemini) geminiParameters.adopt(exportedSchema(schema), gemini);
}
