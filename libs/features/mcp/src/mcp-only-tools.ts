import type { Tool } from '@modelcontextprotocol/server';
import { CODE_TOOL, RESULT_TOOL_DEFINITION } from '#shared/contracts';

/** The tools that exist only over MCP. */
export const GET_CALL_RESULT: Tool = {
  ...RESULT_TOOL_DEFINITION,
  annotations: { readOnlyHint: true, openWorldHint: false },
};

export const SEARCH_TOOLS: Tool = {
  name: 'search_tools',
  description:
    'Finds tools for a task, best match first, with the arguments each takes. Run one with call_tool.',
  inputSchema: {
    type: 'object',
    properties: {
      query: { type: 'string', description: 'A few words on what you want to do.' },
      limit: { type: 'integer', minimum: 1, maximum: 50, default: 10 },
    },
    required: ['query'],
  },
  annotations: { readOnlyHint: true, openWorldHint: false },
};

export const SEARCH_DECLARATIONS: Tool = {
  ...SEARCH_TOOLS,
  description: `Finds tools for a task, best match first, as TypeScript declarations. Call them in ${CODE_TOOL}.`,
};

export const CALL_TOOL: Tool = {
  name: 'call_tool',
  description: 'Runs a tool that search_tools found.',
  inputSchema: {
    type: 'object',
    properties: { name: { type: 'string' }, arguments: { type: 'object' } },
    required: ['name'],
  },
};
