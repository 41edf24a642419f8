import { isLargerThan, KIB, type JsonObject } from '#shared/contracts';
import {
  cacheSchemaVariants,
  listArgumentNames,
  portableSchema,
  memoize,
  withoutArgumentAliases,
  type deriveSchemaVariants,
} from '#shared/dialects';
import {
  mapPaced,
  parseJsonPaced,
  runPaced,
  runInThread,
  stringifyPaced,
  type JobFor,
} from '#platform/process';

const MAX_INLINE_CHARS = 16 * KIB;
const MAX_ONE_STEP_CHARS = 256 * KIB;
/** Rewriting happens once for each schema, and a first listing of a large API should not crawl. */
const WEIGHT = 0.5;
const LOOKS_LIKE_ALIAS = /_[\da-f]{10}$/;

const DERIVE: JobFor<typeof deriveSchemaVariants> = {
  module: 'dist/libs/shared/dialects/src/schema-variants.js',
  name: 'deriveSchemaVariants',
  timeoutMs: 60_000,
};

interface WithSchemas {
  inputSchema: JsonObject;
  outputSchema?: JsonObject;
}

const isLarge = memoize(
  (schema) => isLargerThan(schema, MAX_ONE_STEP_CHARS) || JSON.stringify(schema).length > MAX_INLINE_CHARS,
);
const derivations = new WeakMap<JsonObject, Promise<void>>();

/** Rewrites a large schema on a thread, once. A small schema is rewritten on first use. */
export async function deriveVariantsIfLarge(tenantId: string, schema: JsonObject | undefined): Promise<void> {
  if (!schema || !isLarge(schema)) return;
  const derive = async (): Promise<void> => {
    const variants = await runInThread(DERIVE, tenantId, await stringifyPaced(tenantId, schema));
    const parsed =
      variants.length > MAX_ONE_STEP_CHARS
        ? await parseJsonPaced(tenantId, variants)
        : await runPaced(tenantId, (): unknown => JSON.parse(variants), WEIGHT);
    await runPaced(tenantId, () => cacheSchemaVariants(schema, parsed), WEIGHT);
  };
  const derivation = derivations.get(schema) ?? derive();
  derivations.set(schema, derivation);
  try {
    await derivation;
  } catch (error) {
    derivations.delete(schema);
    throw error;
  }
}

/** Describes tools within the tenant's share of the event loop, since that rewrites their schemas. */
export async function describeToolsPaced<Tool extends WithSchemas, Description>(
  tenantId: string,
  tools: Tool[],
  describe: (tool: Tool) => Description,
): Promise<Description[]> {
  const schemas = tools.flatMap(({ inputSchema, outputSchema }) => [inputSchema, outputSchema ?? []].flat());
  const large = await mapPaced(tenantId, schemas, (schema) => (isLarge(schema) ? schema : []), WEIGHT);
  for (const schema of large.flat()) await deriveVariantsIfLarge(tenantId, schema);
  return mapPaced(tenantId, tools, describe, WEIGHT);
}

/** A model's arguments under the names that the tool has for them. */
export async function restoreArgumentNames(
  tenantId: string,
  tool: WithSchemas | undefined,
  args: JsonObject,
): Promise<JsonObject> {
  if (!tool || !Object.keys(args).some((name) => LOOKS_LIKE_ALIAS.test(name))) return args;
  const [outcome] = await describeToolsPaced(tenantId, [tool], ({ inputSchema }) =>
    portableSchema.outcome(inputSchema),
  );
  return outcome && 'result' in outcome
    ? withoutArgumentAliases(listArgumentNames(outcome.result), args)
    : args;
}
