import type { Origin } from '#calls';
import type { McpQuery, Principal } from '#contracts';

/** Who sent one MCP request, and what its address and headers ask for. */
export interface McpCaller extends McpQuery {
  principal: Principal;
  origin: Origin;
  user?: string;
  session?: string;
  /** The `Mcp-Session-Id` of a 2025 client. */
  connection?: string;
}
