import * as fc from 'fast-check';
import { sample } from 'openapi-sampler';
import { mapSubschemas } from '#contracts';

function matchingText({ pattern, minLength = 0, maxLength = Infinity }: any): string | undefined {
  try {
    const texts = fc.sample(fc.stringMatching(new RegExp(pattern)), { seed: 1, numRuns: 200 });
    const fitting = texts.filter(({ length }) => length >= Math.max(1, minLength) && length <= maxLength);
    return fitting.sort((a, b) => a.length - b.length)[0];
  } catch {
    return undefined;
  }
}

/** Settles what the sampler gets wrong: files, patterns, and a choice that requires fields defined beside it. */
function simplify(schema: any): any {
  if (schema.properties?.artifact && schema.properties.base64) return { const: { base64: btoa('sample') } };
  const { anyOf, ...rest } = schema;
  if (anyOf) {
    const [choice] = anyOf;
    const fields = (rest.properties || choice.properties) && {
      properties: { ...rest.properties, ...choice.properties },
      required: [...(rest.required ?? []), ...(choice.required ?? [])],
    };
    return simplify({ ...rest, ...choice, ...fields });
  }
  const text = schema.pattern && !schema.enum && !schema.format && matchingText(schema);
  if (text) return { const: text };
  const fewest = Object.keys(schema.properties ?? {}).slice(0, schema.minProperties ?? 0);
  return { ...mapSubschemas(schema, simplify), required: [...(schema.required ?? []), ...fewest] };
}

/** Arguments that follow only a tool's own schema, as a model's would. */
export function sampleArguments(inputSchema: object, withOptional: boolean): any {
  return sample(simplify(inputSchema), { skipNonRequired: !withOptional, quiet: true });
}
