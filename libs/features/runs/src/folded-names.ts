import type { CatalogTool } from '#execution/catalog';
import { forEachPaced } from '#platform/process';
import { normalizeToolName } from '#shared/contracts';
import { toolAlias } from '#shared/dialects';

const fold = (name: string): string => normalizeToolName(name).toLowerCase();

/** A long name's alias takes a hash. */
const foldedAliases = new WeakMap<CatalogTool, string>();

/** The first tool that a model knows by this name, in any letter case. */
export async function findIgnoringCase(
  tenantId: string,
  tools: CatalogTool[],
  name: string,
): Promise<CatalogTool | undefined> {
  const wanted = fold(name);
  let found: CatalogTool | undefined;
  await forEachPaced(tenantId, tools, (tool) => {
    if (!foldedAliases.has(tool)) foldedAliases.set(tool, fold(toolAlias(tool.name)));
    if (foldedAliases.get(tool) === wanted) found = tool;
    return !found;
  });
  return found;
}
