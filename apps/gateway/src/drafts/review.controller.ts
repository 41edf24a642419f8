import { Body, Controller, Get, Post } from '@nestjs/common';
import { z } from 'zod';
import { authorOf, Drafts } from '#authoring';
import {
  draftSchema,
  pageSchema,
  Problem,
  type DraftInfo,
  type JsonObject,
  type Page,
  type Principal,
} from '#contracts';
import { maskCredentials, textOf } from '#formats';
import { ADMINS, Caller, Endpoint, Id, REVIEWERS } from '../http/endpoint.js';
import { problemOf } from '../http/problem.filter.js';
import { manifestOf } from './manifest.js';

const choiceSchema = z.object({ skill_id: z.unknown().optional().describe("The draft's name, or its id.") });
type Choice = z.infer<typeof choiceSchema>;
const decidedSchema = z.object({
  ok: z.literal(true),
  skill_id: z.string(),
  registered: z.literal(true).optional(),
  rejected: z.literal(true).optional(),
});
type Decided = z.infer<typeof decidedSchema>;

function nameIn({ skill_id: name }: Choice): string {
  if (typeof name !== 'string' || !name.trim()) throw new Problem('bad_request', 'skill_id is required');
  return name.trim();
}

function registrationFailure(error: unknown): never {
  const problem = problemOf(error);
  if (['not_pending', 'unavailable'].includes(problem.code)) throw problem;
  throw new Problem('registration_failed', `${problem.message} The draft is still in the queue.`, {
    registered: false,
  });
}

/** The draft queue, in our shapes and in FERAL's. */
@Controller()
export class ReviewController {
  constructor(private readonly drafts: Drafts) {}

  @Get('v1/drafts')
  @Endpoint({
    access: REVIEWERS,
    summary: 'List the drafts that wait for review',
    reply: pageSchema(draftSchema),
  })
  async list(@Caller() { tenantId }: Principal): Promise<Page<DraftInfo>> {
    return { items: await this.drafts.pending(tenantId), nextCursor: null };
  }

  @Get('v1/drafts/:id')
  @Endpoint({
    access: REVIEWERS,
    summary: 'Read a draft with its files',
    reply: draftSchema.extend({ files: z.record(z.string(), z.string()) }),
  })
  async get(
    @Caller() { tenantId }: Principal,
    @Id() id: string,
  ): Promise<DraftInfo & { files: Record<string, string> }> {
    const { draft, files } = await this.drafts.read(tenantId, id);
    return {
      ...draft,
      files: Object.fromEntries(
        [...maskCredentials(draft, files)].map(([path, content]) => [path, textOf(content)]),
      ),
    };
  }

  @Get('api/skills/pending')
  @Endpoint({
    access: REVIEWERS,
    summary: 'List the drafts, as FERAL does',
    reply: z.object({ pending: z.array(z.looseObject({ skill_id: z.string() })) }),
  })
  async pending(@Caller() { tenantId }: Principal): Promise<{ pending: JsonObject[] }> {
    return { pending: (await this.drafts.pending(tenantId)).map(manifestOf) };
  }

  @Post('api/skills/approve')
  @Endpoint({ access: ADMINS, summary: 'Install a draft', reply: decidedSchema })
  async approve(
    @Caller() caller: Principal,
    @Body({ schema: choiceSchema }) choice: Choice,
  ): Promise<Decided> {
    const { id, name } = await this.drafts.findPending(caller.tenantId, nameIn(choice));
    await this.drafts.approve(authorOf(caller), id).catch(registrationFailure);
    return { ok: true, skill_id: name, registered: true };
  }

  @Post('api/skills/reject')
  @Endpoint({ access: ADMINS, summary: 'Discard a draft', reply: decidedSchema })
  async reject(
    @Caller() caller: Principal,
    @Body({ schema: choiceSchema }) choice: Choice,
  ): Promise<Decided> {
    const { id, name } = await this.drafts.findPending(caller.tenantId, nameIn(choice));
    await this.drafts.reject(authorOf(caller), id);
    return { ok: true, skill_id: name, rejected: true };
  }
}
