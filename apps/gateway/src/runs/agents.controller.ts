import { Body, Controller, Get, Patch, Post, Query } from '@nestjs/common';
import { NoEffectWarnings } from '#execution/calls';
import {
  agentPageSchema,
  agentPatchSchema,
  agentQuerySchema,
  agentSchema,
  agentWithWarningsSchema,
  newAgentSchema,
  type AgentInfo,
  type AgentQuery,
  type NewAgent,
  type Page,
  type Principal,
  type WithWarnings,
} from '#shared/contracts';
import { Agents } from '#features/runs';
import { ADMINS, Caller, Endpoint, Id, REVIEWERS } from '../http/endpoint.js';

@Controller('v1')
export class AgentsController {
  constructor(
    private readonly agents: Agents,
    private readonly warnings: NoEffectWarnings,
  ) {}

  @Post('agents')
  @Endpoint({
    access: ADMINS,
    perUser: true,
    summary: 'Create a sub-agent, which ends with this key',
    reply: agentWithWarningsSchema,
    status: 201,
    errors: ['conflict'],
  })
  async createAgent(
    @Caller() caller: Principal,
    @Body({ schema: newAgentSchema }) request: NewAgent,
  ): Promise<WithWarnings<AgentInfo>> {
    const agent = await this.agents.create(caller, request);
    return { ...agent, warnings: await this.warnings.forKey(caller.tenantId, { ...agent, role: 'agent' }) };
  }

  @Get('agents')
  @Endpoint({ access: REVIEWERS, perUser: true, summary: 'List sub-agents', reply: agentPageSchema })
  listAgents(
    @Caller() { tenantId, user }: Principal,
    @Query({ schema: agentQuerySchema }) { cursor }: AgentQuery,
  ): Promise<Page<AgentInfo>> {
    return this.agents.page(tenantId, user ?? undefined, cursor);
  }

  @Patch('agents/:id')
  @Endpoint({
    access: ADMINS,
    perUser: true,
    summary: 'Pause, resume or archive a sub-agent',
    reply: agentSchema,
  })
  async updateAgent(
    @Caller() caller: Principal,
    @Id() id: string,
    @Body({ schema: agentPatchSchema }) { status }: Pick<AgentInfo, 'status'>,
  ): Promise<AgentInfo> {
    return this.agents.setStatus(
      caller,
      await this.agents.find(caller.tenantId, caller.user ?? undefined, id),
      status,
    );
  }
}
