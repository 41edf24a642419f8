import * as fc from 'fast-check';
import { sample } from 'openapi-sampler';
import { listSubschemas, mapSubschemas } from '#shared/contracts';

async function matchingText({ pattern, minLength = 0, maxLength = Infinity }: any) {
  try {
    const texts = await fc.sample(fc.stringMatching(new RegExp(pattern)), { seed: 1, numRuns: 100 });
    const fitting = texts.filter(({ length }) => length >= Math.max(1, minLength) && length <= maxLength);
    return fitting.sort((a, b) => a.length - b.length)[0];
  } catch {
    // The generator lacks some syntax, such as lookarounds. The call is then refused, and reported.
    return undefined;
  }
}

const textsByRule = new Map<string, Promise<string | undefined>>();

/** Gives each schema of base64 or a pattern, in place, an example that fits. */
async function addExamples(schema: any) {
  for (const [child] of listSubschemas(schema)) await addExamples(child);
  if (schema.format === 'byte') schema.example = btoa('sample');
  if (!schema.pattern || schema.enum || 'default' in schema) return;
  const rule = JSON.stringify([schema.pattern, schema.minLength, schema.maxLength]);
  if (!textsByRule.has(rule)) textsByRule.set(rule, matchingText(schema));
  schema.example = await textsByRule.get(rule);
}

/** Settles what the sampler gets wrong: files, and a choice that requires fields defined beside it. */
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
  const fewest = Object.keys(schema.properties ?? {}).slice(0, schema.minProperties ?? 0);
  return { ...mapSubschemas(schema, simplify), required: [...(schema.required ?? []), ...fewest] };
}

/** Arguments that follow only a tool's own schema, as a model's would. */
export async function sampleArguments(inputSchema: object, withOptional: boolean): Promise<any> {
  const schema = simplify(inputSchema);
  await addExamples(schema);
  return sample(schema, { skipNonRequired: !withOptional, quiet: true });
}
