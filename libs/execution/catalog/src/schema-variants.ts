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
  TenantLimiter,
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
const derivations = new WeakMap<JsonObject, Promise<unknown>>();
/** Each holds the variants of one schema while it waits for the other's. */
const rewrites = new TenantLimiter({ what: 'rewrites of schemas', perTenant: 2, maxWaiting: 10_000 });

/** Gives what `cacheSchemaVariants` takes. */
function deriveOnThread(tenantId: string, schema: JsonObject): Promise<unknown> {
  const derive = async (): Promise<unknown> => {
    const variants = await runInThread(DERIVE, tenantId, await stringifyPaced(tenantId, schema));
    return variants.length > MAX_ONE_STEP_CHARS
      ? parseJsonPaced(tenantId, variants)
      : runPaced(tenantId, (): unknown => JSON.parse(variants), WEIGHT);
  };
  const derivation = derivations.get(schema) ?? derive().finally(() => derivations.delete(schema));
  derivations.set(schema, derivation);
  return derivation;
}

/** Runs `use` in the step that caches the large schemas' variants, since they may be forgotten between steps. */
function withVariants<Result>(
  tenantId: string,
  schemas: (JsonObject | undefined)[],
  use: () => Result,
): Promise<Result> {
  const large = schemas.filter((schema) => schema !== undefined).filter((schema) => isLarge(schema));
  return rewrites.run(tenantId, async () => {
    // Another request may have rewritten them while this one waited.
    const ready = await runPaced(tenantId, () => !large.some(needsThread) && { result: use() }, WEIGHT);
    if (ready) return ready.result;
    const derived = new Map<JsonObject, unknown>();
    for (const schema of large) derived.set(schema, await deriveOnThread(tenantId, schema));
    const cacheAndUse = (): Result => {
      for (const [schema, variants] of derived) cacheSchemaVariants(schema, variants);
      return use();
    };
    return runPaced(tenantId, cacheAndUse, WEIGHT);
  });
}

/** Rewrites a large schema on a thread, unless its variants are remembered. A small schema is rewritten on first use. */
export async function deriveVariantsIfLarge(tenantId: string, schema: JsonObject | undefined): Promise<void> {
  if (needsThread(schema)) await withVariants(tenantId, [schema], () => undefined);
}

/** Describes tools within the tenant's share of the event loop, since that rewrites their schemas. */
export async function describeToolsPaced<Tool extends WithSchemas, Description>(
  tenantId: string,
  tools: Tool[],
  describe: (tool: Tool) => Description,
): Promise<Description[]> {
  const descriptions: Description[] = [];
  const describeIfReady = (tool: Tool): boolean => {
    if (needsThread(tool.inputSchema) || needsThread(tool.outputSchema)) return false;
    descriptions.push(describe(tool));
    return true;
  };
  while (descriptions.length < tools.length) {
    await forEachPaced(tenantId, tools.slice(descriptions.length), describeIfReady, WEIGHT);
    const next = tools[descriptions.length];
    if (next)
      descriptions.push(
        await withVariants(tenantId, [next.inputSchema, next.outputSchema], () => describe(next)),
      );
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
