import type { JsonObject } from '#contracts';
import { normalizeSchema, portableSchema, withoutArgumentAliases } from '#dialects';
import { runInShare } from '#threads';

/** Rewriting happens once for each schema, and a first listing of a large API should not crawl. */
const WEIGHT = 0.5;
const LOOKS_LIKE_ALIAS = /_[\da-f]{10}$/;

/** Describes tools one at a time within the tenant's share of the event loop, since that rewrites their schemas. */
export async function describeEach<Tool extends { inputSchema: JsonObject }, Description>(
  tenantId: string,
  tools: Tool[],
  describe: (tool: Tool) => Description,
): Promise<Description[]> {
  const descriptions = [];
  for (const tool of tools) {
    // A step of its own halves the longest stretch. `describe` meets a broken schema's error again.
    await runInShare(tenantId, () => normalizeSchema(tool.inputSchema), WEIGHT).catch(() => undefined);
    descriptions.push(await runInShare(tenantId, () => describe(tool), WEIGHT));
  }
  return descriptions;
}

/** A model's arguments under the names that the tool has for them. */
export async function restoreArgumentNames(
  tenantId: string,
  tool: { inputSchema: JsonObject } | undefined,
  args: JsonObject,
): Promise<JsonObject> {
  if (!tool || !Object.keys(args).some((name) => LOOKS_LIKE_ALIAS.test(name))) return args;
  const [schema = {}] = await describeEach(tenantId, [tool], ({ inputSchema }) =>
    portableSchema(inputSchema),
  );
  return withoutArgumentAliases(schema, args);
}
