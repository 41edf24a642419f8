const ONE_TOOL_RESULTS: Record<string, object> = {
  initialize: {
    protocolVersion: '2025-11-25',
    capabilities: { tools: {} },
    serverInfo: { name: 's', version: '1' },
  },
  'tools/list': { tools: [{ name: 'ask', inputSchema: { type: 'object' } }] },
};

/** The answer of an MCP server with one tool, `ask`. `results` adds or replaces the results of methods. */
export function answerMcp(id: unknown, method: string, results: Record<string, object> = {}) {
  const result = results[method] ?? ONE_TOOL_RESULTS[method];
  return { jsonrpc: '2.0', id, ...(result ? { result } : { error: { code: -32601, message: 'No' } }) };
}
