import { z } from 'zod';
import { MAX_WAIT_MS } from './calls.js';

export const mcpQuerySchema = z.strictObject({
  tools: z
    .enum(['all', 'search', 'code'])
    .default('all')
    .describe(
      '`search` lists only `search_tools` and `call_tool`; `code` only `search_tools`, `run_code` and `get_call_result`.',
    ),
  schemas: z
    .enum(['portable', 'original'])
    .default('portable')
    .describe(
      "`original` lists a hosted server's input schemas as it wrote them, which a model provider may refuse.",
    ),
  waitMs: z.coerce
    .number()
    .int()
    .min(0)
    .max(MAX_WAIT_MS)
    .optional()
    .describe('How long a call may take before it is handed back to be collected.'),
});
export type McpQuery = z.infer<typeof mcpQuerySchema>;

export const mcpMessageSchema = z
  .looseObject({ jsonrpc: z.literal('2.0') })
  .describe('A JSON-RPC message, as the Model Context Protocol defines it.');

export const mcpEventSchema = z.object({ event: z.literal('message'), data: mcpMessageSchema });
