import type { CatalogTool } from '#execution/catalog';
import { isMcpBinding, mapSubschemas, type JsonObject } from '#shared/contracts';
import { mcpSchema } from '#shared/dialects';
import type { McpCaller } from './caller.js';

/** The mark asks a client to repeat an argument in a header. Skillyard does that itself when it calls the server. */
function withoutHeaderMarks({ 'x-mcp-header': mark, ...schema }: JsonObject): JsonObject {
  return mapSubschemas(schema, withoutHeaderMarks);
}

/** Undefined unless the tool is a hosted server's and the client asked for its schema as it was written. */
export function findOriginalSchema(
  { schemas }: McpCaller,
  { binding, inputSchema }: CatalogTool,
): JsonObject | undefined {
  return schemas === 'original' && isMcpBinding(binding) ? { ...inputSchema, type: 'object' } : undefined;
}

/** Clients pass a schema to a provider unchanged, so it must suit providers. Throws if it is beyond repair. */
export function toListedSchema(caller: McpCaller, tool: CatalogTool): JsonObject {
  const portable = mcpSchema(tool.inputSchema);
  return (
    findOriginalSchema(caller, tool) ?? (isMcpBinding(tool.binding) ? withoutHeaderMarks(portable) : portable)
  );
}
