import { Body, Controller, Post } from '@nestjs/common';
import { toAuthor, SkillGenerator } from '#features/authoring';
import {
  generatedDraftSchema,
  generationRequestSchema,
  Problem,
  type GenerationRequest,
  type JsonObject,
  type Principal,
} from '#shared/contracts';
import { ADMINS, Caller, Endpoint } from '../http/endpoint.js';
import { toManifest } from './manifest.js';

function generationFailure(error: unknown): never {
  throw error instanceof Problem && error.code === 'model_failed'
    ? new Problem('generation_failed', error.message)
    : error;
}

@Controller()
export class GenerationController {
  constructor(private readonly generator: SkillGenerator) {}

  @Post('api/skills/generate')
  @Endpoint({
    access: ADMINS,
    summary: "Have the tenant's model write a skill, and queue it for review",
    reply: generatedDraftSchema,
    errors: ['generation_failed', 'model_not_set'],
  })
  async generate(
    @Caller() caller: Principal,
    @Body({ schema: generationRequestSchema }) { capability, service }: GenerationRequest,
  ): Promise<{ ok: true; manifest: JsonObject; needs_approval: true }> {
    if (!capability?.trim()) throw new Problem('bad_request', 'capability is required');
    const draft = await this.generator
      .generate(toAuthor(caller), { capability, service })
      .catch(generationFailure);
    return { ok: true, manifest: toManifest(draft), needs_approval: true };
  }
}
