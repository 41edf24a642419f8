import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { NoEffectWarnings, type Runtime, type ToolResult } from '#execution/calls';
import {
  describeAgentState,
  Problem,
  runArgumentsSchema,
  tierSchema,
  type AgentInfo,
} from '#shared/contracts';
import { AgentPlanner, Agents, RunEngine } from '#features/runs';
import { requireLabel } from '../arguments.js';
import { defineTool, type BuiltinCall } from '../builtin.js';
import { toListResult } from '../list-result.js';
import { AGENT_TOOL_FIELDS } from './run-agent.js';

const input = z.object({
  action: z
    .enum(['create', 'list', 'get', 'pause', 'resume', 'archive', 'message', 'send_message'])
    .describe('What to do.'),
  name: z.string().optional().describe("The agent's name."),
  agent_id: z.string().optional().describe('Its id, instead of its name.'),
  description: z.string().max(2000).default('').describe('For create: what it is for.'),
  identity_prompt: z.string().max(20_000).default('').describe('For create: its standing instructions.'),
  tools: z
    .array(z.string().max(200))
    .min(1)
    .max(100)
    .optional()
    .describe('For create: globs of the tools it may call. Default: yours.'),
  max_tier: tierSchema
    .optional()
    .describe('For create: the highest tier it may call. Default: CONTROLLED, or yours if lower.'),
  message: z.string().optional().describe('For message: the task. The result is its answer.'),
});

const STATUS_AFTER = { pause: 'paused', resume: 'active', archive: 'archived' } as const;

const formatAgent = (agent: AgentInfo): string =>
  `${agent.name} (${describeAgentState(agent)}, id ${agent.id}) ${agent.description}`.trim();
const toResult = (agent: AgentInfo): ToolResult => ({ output: formatAgent(agent), data: agent });

function assertActive({ name, status }: AgentInfo): void {
  if (status !== 'active') throw new Problem('conflict', `The agent "${name}" is ${status}.`);
}

function listUsedArguments({ action }: z.output<typeof input>): (keyof typeof input.shape)[] {
  if (action === 'list') return [];
  if (action === 'create') return ['name', 'description', 'identity_prompt', 'tools', 'max_tier'];
  return action === 'message' || action === 'send_message'
    ? ['name', 'agent_id', 'message']
    : ['name', 'agent_id'];
}

@Injectable()
export class AgentManagerTool implements Runtime {
  static readonly tool = defineTool({
    name: 'agent_manager',
    description:
      'Creates and manages named sub-agents, and hands them tasks. A sub-agent never has more rights than its creator.',
    ...AGENT_TOOL_FIELDS,
    input,
    usedArguments: listUsedArguments,
  });

  constructor(
    private readonly agents: Agents,
    private readonly warnings: NoEffectWarnings,
    private readonly engine: RunEngine,
    private readonly loop: AgentPlanner,
  ) {}

  async run(call: BuiltinCall<typeof input>): Promise<ToolResult> {
    const { id, tenant, user, args } = call;
    const { action } = args;
    const caller = await this.engine.loadPrincipal(call);
    if (action === 'list')
      return toListResult(tenant.id, 'agents', await this.agents.page(tenant.id, user), formatAgent);
    if (action === 'create') {
      const { description, identity_prompt: instructions, max_tier: maxTier } = args;
      const tools = args.tools?.map((glob) => requireLabel('tools', glob));
      const agent = await this.agents.create(
        caller,
        {
          name: requireLabel('name', args.name),
          user: user ?? undefined,
          description,
          instructions,
          maxTier,
          tools,
        },
        id,
      );
      const warnings = await this.warnings.forKey(tenant.id, { ...agent, role: 'agent' });
      const result = toResult(agent);
      return { ...result, output: [result.output, ...warnings.map((warning) => `[${warning}]`)].join('\n') };
    }
    const agent = await this.agents.find(tenant.id, user, requireLabel('name', args.agent_id ?? args.name));
    if (action === 'get')
      return { output: `${formatAgent(agent)}\n${agent.instructions}`.trim(), data: agent };
    if (action !== 'message' && action !== 'send_message')
      return toResult(await this.agents.setStatus(caller, agent, STATUS_AFTER[action]));

    if (!args.message) throw new Problem('invalid_arguments', 'message: is required.');
    assertActive(agent);
    const instructions =
      `You are the agent "${agent.name}". ${agent.description}\n${agent.instructions}`.trim();
    return this.loop.run(
      call,
      await this.agents.rightsFor(caller, agent),
      runArgumentsSchema.parse({ prompt: args.message, instructions }),
      async () => assertActive(await this.agents.find(tenant.id, user, agent.id)),
    );
  }
}
