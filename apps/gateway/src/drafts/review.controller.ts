import { Body, Controller, Get, Post, Res, type StreamableFile } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { toAuthor, Drafts, DraftSteps, ProgramDrafts } from '#features/authoring';
import {
  draftChoiceSchema,
  draftDecisionSchema,
  draftDetailSchema,
  draftPageSchema,
  draftSchema,
  keepProgramSchema,
  pendingDraftsSchema,
  Problem,
  type DraftChoice,
  type DraftDecision,
  type DraftDetail,
  type DraftInfo,
  type JsonObject,
  type KeepProgram,
  type Page,
  type Principal,
} from '#shared/contracts';
import { maskForReaders } from '#execution/catalog';
import { ADMINS, Caller, Endpoint, Id, REVIEWERS } from '../http/endpoint.js';
import { toProblem } from '../http/problem.filter.js';
import { sendBundle } from '../skills/bundle-reply.js';
import { toManifest } from './manifest.js';

function readDraftName({ skill_id: name }: DraftChoice): string {
  if (typeof name !== 'string' || !name.trim()) throw new Problem('bad_request', 'skill_id is required');
  return name.trim();
}

function registrationFailure(error: unknown): never {
  const problem = toProblem(error);
  if (['not_pending', 'unavailable'].includes(problem.code)) throw problem;
  throw new Problem('registration_failed', `${problem.message} The draft is still in the queue.`, {
    registered: false,
  });
}

/** The draft queue, in our shapes and in FERAL's. */
@Controller()
export class ReviewController {
  constructor(
    private readonly drafts: Drafts,
    private readonly steps: DraftSteps,
    private readonly programs: ProgramDrafts,
  ) {}

  @Get('v1/drafts')
  @Endpoint({
    access: REVIEWERS,
    summary: 'List the drafts that wait for review',
    reply: draftPageSchema,
  })
  async list(@Caller() { tenantId }: Principal): Promise<Page<DraftInfo>> {
    return { items: await this.drafts.pending(tenantId), nextCursor: null };
  }

  @Post('v1/drafts')
  @Endpoint({
    access: ADMINS,
    summary: 'Queue a program that worked for review as a skill',
    reply: draftSchema,
    status: 201,
    errors: ['not_found', 'conflict', 'invalid_skill'],
  })
  keep(
    @Caller() caller: Principal,
    @Body({ schema: keepProgramSchema }) request: KeepProgram,
  ): Promise<DraftInfo> {
    return this.programs.draft(caller, request);
  }

  @Get('v1/drafts/:id')
  @Endpoint({
    access: REVIEWERS,
    summary: 'Read a draft with its files',
    reply: draftDetailSchema,
  })
  get(
    @Caller() { tenantId }: Principal,
    @Id() id: string,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<StreamableFile> {
    return sendBundle(tenantId, reply, async () => {
      const { draft, files } = await this.drafts.read(tenantId, id);
      const fields: Omit<DraftDetail, 'files'> = {
        ...draft,
        ...(await this.steps.check(tenantId, draft, files)),
      };
      return { fields, files: await maskForReaders(tenantId, draft, files), isText: true };
    });
  }

  @Get('api/skills/pending')
  @Endpoint({
    access: REVIEWERS,
    summary: 'List the drafts, as FERAL does',
    reply: pendingDraftsSchema,
  })
  async pending(@Caller() { tenantId }: Principal): Promise<{ pending: JsonObject[] }> {
    return { pending: (await this.drafts.pending(tenantId)).map(toManifest) };
  }

  @Post('api/skills/approve')
  @Endpoint({
    access: ADMINS,
    summary: 'Install a draft',
    errors: ['not_pending', 'registration_failed'],
    reply: draftDecisionSchema,
  })
  async approve(
    @Caller() caller: Principal,
    @Body({ schema: draftChoiceSchema }) choice: DraftChoice,
  ): Promise<DraftDecision> {
    const { id, name } = await this.drafts.findPending(caller.tenantId, readDraftName(choice));
    const { warnings } = await this.drafts.approve(toAuthor(caller), id).catch(registrationFailure);
    return { ok: true, skill_id: name, registered: true, ...(warnings.length > 0 && { warnings }) };
  }

  @Post('api/skills/reject')
  @Endpoint({
    access: ADMINS,
    summary: 'Discard a draft',
    errors: ['not_pending'],
    reply: draftDecisionSchema,
  })
  async reject(
    @Caller() caller: Principal,
    @Body({ schema: draftChoiceSchema }) choice: DraftChoice,
  ): Promise<DraftDecision> {
    const { id, name } = await this.drafts.findPending(caller.tenantId, readDraftName(choice));
    await this.drafts.reject(toAuthor(caller), id);
    return { ok: true, skill_id: name, rejected: true };
  }
}
