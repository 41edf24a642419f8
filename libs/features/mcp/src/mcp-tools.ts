import type { CallToolResult, ListToolsResult, Tool } from '@modelcontextprotocol/server';
import { Injectable } from '@nestjs/common';
import { ToolDirectory } from '#execution/calls';
import {
  describePage,
  describeToolsPaced,
  findCursorAfter,
  type CatalogTool,
  type DescribedPage,
} from '#execution/catalog';
import {
  asObject,
  CODE_TOOL,
  exportQuerySchema,
  invalid,
  toFieldIssues,
  type JsonObject,
  type ToolQuery,
} from '#shared/contracts';
import { toolAlias, describeTool, exportTool } from '#shared/dialects';
import type { McpCaller } from './caller.js';
import { findOriginalSchema, toListedSchema } from './input-schemas.js';
import { MAX_LIST_BYTES } from './list-pages.js';
import { CALL_TOOL, GET_CALL_RESULT, SEARCH_DECLARATIONS, SEARCH_TOOLS } from './mcp-only-tools.js';
import { advertisedSchema } from './results.js';

/** A broken tool gives no definition. */
function toDefinitions(caller: McpCaller, tool: CatalogTool): Tool[] {
  const { title, readOnly = false } = tool;
  const outputSchema = advertisedSchema(tool);
  let inputSchema;
  try {
    inputSchema = toListedSchema(caller, tool) as Tool['inputSchema'];
  } catch {
    return [];
  }
  return [
    {
      ...tool.mcpMetadata,
      name: toolAlias(tool.name),
      title,
      description: describeTool(tool),
      inputSchema,
      outputSchema,
      annotations: tool.annotations ?? { readOnlyHint: readOnly, ...(tool.pure && { openWorldHint: false }) },
      _meta: { ...asObject(tool.mcpMetadata?._meta), 'skillyard/tier': tool.tier },
    },
  ];
}

function toDeclarations(tool: CatalogTool): string[] {
  const exported = exportTool('typescript', tool);
  return 'item' in exported ? [(exported.item as { declaration: string }).declaration] : [];
}

function describeTools<Description>(
  tenantId: string,
  tools: CatalogTool[],
  describe: (tool: CatalogTool) => Description[],
): Promise<DescribedPage<Description>> {
  return describePage(tenantId, tools, MAX_LIST_BYTES, describe, describeToolsPaced);
}

function parseQuery(query: JsonObject): ToolQuery {
  const parsed = exportQuerySchema.safeParse(query);
  if (!parsed.success) throw invalid('invalid_request', 'Bad request', toFieldIssues(parsed.error));
  return parsed.data;
}

/** The key's tools as MCP shows them. */
@Injectable()
export class McpTools {
  constructor(private readonly toolDirectory: ToolDirectory) {}

  async list(caller: McpCaller, cursor: string | undefined): Promise<ListToolsResult> {
    const { principal, tools } = caller;
    if (tools === 'search') return { tools: [SEARCH_TOOLS, CALL_TOOL] };
    if (tools === 'code') {
      const runCode = await this.toolDirectory.resolve(principal, CODE_TOOL);
      return { tools: [SEARCH_DECLARATIONS, ...toDefinitions(caller, runCode), GET_CALL_RESULT] };
    }
    const page = await this.toolDirectory.pageForModel(principal, parseQuery({ cursor }));
    const described = await describeTools(principal.tenantId, page.items, (tool) =>
      tool.name === GET_CALL_RESULT.name ? [] : toDefinitions(caller, tool),
    );
    const listed = described.descriptions;
    const nextCursor = findCursorAfter(described, page.items.length, cursor) ?? page.nextCursor;
    return nextCursor ? { tools: listed, nextCursor } : { tools: [...listed, GET_CALL_RESULT] };
  }

  /** Only a schema that is listed as it was written can ask for arguments in headers. */
  async findSchemaForHeaders(caller: McpCaller, name: unknown): Promise<JsonObject | undefined> {
    if (caller.schemas !== 'original') return undefined;
    const tool = (await this.toolDirectory.tools(caller.principal)).find(
      (own) => toolAlias(own.name) === name,
    );
    return tool && findOriginalSchema(caller, tool);
  }

  async search(caller: McpCaller, { query, limit }: JsonObject): Promise<CallToolResult> {
    const { principal, tools } = caller;
    const { items } = await this.toolDirectory.page(principal, parseQuery({ q: query, limit }));
    if (tools === 'code') {
      const text = (await describeTools(principal.tenantId, items, toDeclarations)).descriptions.join('\n');
      return { content: [{ type: 'text', text: text || 'No tool matches.' }] };
    }
    const found = {
      tools: (
        await describeTools(principal.tenantId, items, (tool) => toDefinitions(caller, tool))
      ).descriptions.map(({ name, description, inputSchema }) => ({ name, description, inputSchema })),
    };
    return { content: [{ type: 'text', text: JSON.stringify(found) }], structuredContent: found };
  }
}
