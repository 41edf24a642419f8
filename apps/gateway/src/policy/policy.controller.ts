import { Body, Controller, Get, Post, Put, Query } from '@nestjs/common';
import { z } from 'zod';
import { PolicyEditor } from '#calls';
import {
  pageQuerySchema,
  pageSchema,
  policyDraftSchema,
  policyVersionSchema,
  replaySchema,
  type Page,
  type PageQuery,
  type Policy,
  type PolicyVersion,
  type Principal,
  type Replay,
} from '#contracts';
import { Policies } from '#policy';
import { ADMINS, Caller, Endpoint, REVIEWERS } from '../http/endpoint.js';

const versionsQuerySchema = pageQuerySchema.extend({
  cursor: z
    .string()
    .regex(/^\d{1,9}$/)
    .optional(),
});
const replayQuerySchema = z.strictObject({ limit: z.coerce.number().int().min(1).max(1000).default(500) });

@Controller('v1/policy')
export class PolicyController {
  constructor(
    private readonly policies: Policies,
    private readonly editor: PolicyEditor,
  ) {}

  @Get()
  @Endpoint({ access: REVIEWERS, summary: 'Read the policy', reply: policyVersionSchema })
  current(@Caller() { tenantId }: Principal): Promise<PolicyVersion> {
    return this.policies.current(tenantId);
  }

  @Put()
  @Endpoint({ access: ADMINS, summary: 'Replace the policy with a new version', reply: policyVersionSchema })
  save(
    @Caller() caller: Principal,
    @Body({ schema: policyDraftSchema }) draft: Policy,
  ): Promise<PolicyVersion> {
    return this.editor.save(caller, draft);
  }

  @Get('versions')
  @Endpoint({
    access: REVIEWERS,
    summary: 'List its versions, newest first',
    reply: pageSchema(policyVersionSchema),
  })
  versions(
    @Caller() { tenantId }: Principal,
    @Query({ schema: versionsQuerySchema }) query: PageQuery,
  ): Promise<Page<PolicyVersion>> {
    return this.policies.versions(tenantId, query);
  }

  @Post('test')
  @Endpoint({
    access: ADMINS,
    summary: 'Replay a draft over recent calls and show what would change',
    reply: replaySchema,
  })
  replay(
    @Caller() caller: Principal,
    @Body({ schema: policyDraftSchema }) draft: Policy,
    @Query({ schema: replayQuerySchema }) { limit }: { limit: number },
  ): Promise<Replay> {
    return this.editor.replay(caller, draft, limit);
  }
}
