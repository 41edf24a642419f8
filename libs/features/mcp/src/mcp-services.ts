import type { CallInputs } from '#execution/calls';
import type { Cancellations } from './cancellations.js';
import type { HostedServers } from './hosted-servers.js';
import type { ListChanges } from './list-changes.js';
import type { LogLevels } from './log-levels.js';
import type { McpCalls } from './mcp-calls.js';
import type { McpSkills } from './mcp-skills.js';
import type { McpTools } from './mcp-tools.js';
import type { McpResults } from './results.js';

/** The providers, handed to the files that load the MCP SDK. Those files load at the first request. */
export interface McpServices {
  tools: McpTools;
  calls: McpCalls;
  results: McpResults;
  skills: McpSkills;
  cancellations: Cancellations;
  hosted: HostedServers;
  inputs: CallInputs;
  listChanges: ListChanges;
  logLevels: LogLevels;
}
