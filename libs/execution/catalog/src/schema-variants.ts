import { isLargerThan, KIB, type JsonObject } from '#shared/contracts';
import {
  cacheSchemaVariants,
  hasSchemaVariants,
  listArgumentNames,
  portableSchema,
  memoize,
  withoutArgumentAliases,
  type deriveSchemaVariants,
} from '#shared/dialects';
import {
  forEachPaced,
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
const needsThread = (schema?: JsonObject): schema is JsonObject =>
  schema !== undefined && isLarge(schema) && !hasSchemaVariants(schema);
/** Those under way. */
const derivations = new WeakMap<JsonObject, Promise<void>>();

/** Rewrites a large schema on a thread, unless its variants are remembered. A small schema is rewritten on first use. */
export async function deriveVariantsIfLarge(tenantId: string, schema: JsonObject | undefined): Promise<void> {
  if (!needsThread(schema)) return;
  const derive = async (): Promise<void> => {
    const variants = await runInThread(DERIVE, tenantId, await stringifyPaced(tenantId, schema));
    const parsed =
      variants.length > MAX_ONE_STEP_CHARS
        ? await parseJsonPaced(tenantId, variants)
        : await runPaced(tenantId, (): unknown => JSON.parse(variants), WEIGHT);
    await runPaced(tenantId, () => cacheSchemaVariants(schema, parsed), WEIGHT);
  };
  const derivation = derivations.get(schema) ?? derive().finally(() => derivations.delete(schema));
  derivations.set(schema, derivation);
  await derivation;
}

/** Describes tools within the tenant's share of the event loop, since that rewrites their schemas. */
export async function describeToolsPaced<Tool extends WithSchemas, Description>(
  tenantId: string,
  tools: Tool[],
  describe: (tool: Tool) => Description,
): Promise<Description[]> {
  const descriptions: Description[] = [];
  // Variants may be forgotten between steps, so a tool is described in the step that finds them.
  const describeIfReady = (tool: Tool): boolean => {
    if (needsThread(tool.inputSchema) || needsThread(tool.outputSchema)) return false;
    descriptions.push(describe(tool));
    return true;
  };
  while (descriptions.length < tools.length) {
    await forEachPaced(tenantId, tools.slice(descriptions.length), describeIfReady, WEIGHT);
    const next = tools[descriptions.length];
    for (const schema of [next?.inputSchema, next?.outputSchema])
      await deriveVariantsIfLarge(tenantId, schema);
  }
  return descriptions;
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
