import { Body, Controller, Get, Post, Put, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import { PolicyEditor, NoEffectWarnings } from '#execution/calls';
import {
  pageQuerySchema,
  policyDraftSchema,
  policyVersionPageSchema,
  policyVersionWithWarningsSchema,
  replayWithWarningsSchema,
  tierDefaultsSchema,
  type Page,
  type PageQuery,
  type Policy,
  type PolicyVersion,
  type Principal,
  type PolicyReplay,
  type TierDefaults,
  type WithWarnings,
} from '#shared/contracts';
import { Policies } from '#security/policy';
import { ADMINS, Caller, Endpoint, REVIEWERS } from '../http/endpoint.js';
import { Etags, type EntityTags } from '../http/entity-tags.js';
import { sendLongList } from '../http/streams.js';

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
    private readonly warnings: NoEffectWarnings,
  ) {}

  @Get()
  @Endpoint({
    access: REVIEWERS,
    summary: 'Read the policy',
    reply: policyVersionWithWarningsSchema,
    versioned: 'read',
  })
  async current(
    @Caller() { tenantId }: Principal,
    @Etags() etags: EntityTags,
  ): Promise<WithWarnings<PolicyVersion>> {
    const policy = etags.tag(await this.policies.current(tenantId));
    return { ...policy, warnings: await this.warnings.forPolicy(tenantId, policy) };
  }

  @Put()
  @Endpoint({
    access: ADMINS,
    summary: 'Replace the policy with a new version',
    versioned: 'edit',
    reply: policyVersionWithWarningsSchema,
  })
  async save(
    @Caller() caller: Principal,
    @Body({ schema: policyDraftSchema }) draft: Policy,
    @Etags() etags: EntityTags,
  ): Promise<WithWarnings<PolicyVersion>> {
    const saved = etags.tag(await this.editor.save(caller, draft, etags.precondition));
    return { ...saved, warnings: await this.warnings.forPolicy(caller.tenantId, saved) };
  }

  @Get('defaults')
  @Endpoint({
    access: REVIEWERS,
    summary: 'Read the rules of each tier, which the policy may tighten',
    reply: tierDefaultsSchema,
  })
  async defaults(@Caller() { tenantId }: Principal): Promise<TierDefaults> {
    return (await this.policies.evaluator(tenantId)).defaults;
  }

  @Get('versions')
  @Endpoint({
    access: REVIEWERS,
    summary: "List the policy's versions, newest first",
    reply: policyVersionPageSchema,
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
    summary: 'Replay a draft over recent calls and refusals, and show what would change',
    reply: replayWithWarningsSchema,
  })
  async replay(
    @Caller() caller: Principal,
    @Body({ schema: policyDraftSchema }) draft: Policy,
    @Query({ schema: replayQuerySchema }) { limit }: { limit: number },
    @Res() reply: FastifyReply,
  ): Promise<void> {
    await sendLongList(reply, 'changes', async (): Promise<WithWarnings<PolicyReplay>> => {
      const replay = await this.editor.replay(caller, draft, limit);
      return { ...replay, warnings: await this.warnings.forDraft(caller.tenantId, draft) };
    });
  }
}
