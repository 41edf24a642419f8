import type { JsonObject } from '#shared/contracts';
import { geminiParameters } from './gemini.js';
import { normalizeSchema } from './normalize/normalize.js';
import type { Outcome, Memoized } from './memoize.js';
import { exportedSchema, listedSchema, mcpOutputSchema, mcpSchema, portableSchema } from './schemas.js';

const FORMS: Memoized<unknown>[] = [
  normalizeSchema,
  listedSchema,
  portableSchema,
  exportedSchema,
  mcpSchema,
  mcpOutputSchema,
];

interface AllForms {
  forms: Outcome<unknown>[];
  gemini?: Outcome<JsonObject>;
}

/** Every form of a large schema, for a thread to work out. JSON text crosses threads faster than objects do. */
export function deriveAllForms(schemaJson: string): string {
  const schema = JSON.parse(schemaJson) as JsonObject;
  const exported = exportedSchema.outcome(schema);
  const gemini = 'result' in exported ? geminiParameters.outcome(exported.result) : undefined;
  return JSON.stringify({ forms: FORMS.map((form) => form.outcome(schema)), gemini } satisfies AllForms);
}

/** Remembers what `deriveAllForms` gave, so that asking for any form of the schema costs nothing. */
export function adoptAllForms(schema: JsonObject, formsJson: string): void {
  const { forms, gemini } = JSON.parse(formsJson) as AllForms;
  for (const [index, outcome] of forms.entries()) FORMS[index]?.adopt(schema, outcome);
  if (gemini) geminiParameters.adopt(exportedSchema(schema), gemini);
}
