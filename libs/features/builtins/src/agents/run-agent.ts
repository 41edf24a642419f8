import { Injectable } from '@nestjs/common';
import type { Runtime, ToolResult } from '#execution/calls';
import { RUN_TOOL, runArgumentsSchema } from '#shared/contracts';
import { AgentPlanner, RunEngine } from '#features/runs';
import { defineTool, type BuiltinCall } from '../builtin.js';

/** The timeout covers a single turn of the model. The run's budgets bound the whole run. */
export const AGENT_TOOL_FIELDS = {
  tier: 'CONTROLLED',
  resumable: true,
  needsModel: true,
  timeoutMs: 600_000,
} as const;

@Injectable()
export class RunAgentTool implements Runtime {
  static readonly tool = defineTool({
    name: RUN_TOOL,
    description:
      "Hands a task to an agent that works on it with this key's tools, and gives its final answer.",
    ...AGENT_TOOL_FIELDS,
    input: runArgumentsSchema,
  });

  constructor(
    private readonly engine: RunEngine,
    private readonly loop: AgentPlanner,
  ) {}

  async run(call: BuiltinCall<typeof runArgumentsSchema>): Promise<ToolResult> {
    return this.loop.run(call, await this.engine.loadPrincipal(call), call.args);
  }
}
