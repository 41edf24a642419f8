import { Body, Controller, Post } from '@nestjs/common';
import { z } from 'zod';
import { authorOf, Generator } from '#authoring';
import { Problem, type JsonObject, type Principal } from '#contracts';
import { ADMINS, Caller, Endpoint } from '../http/endpoint.js';
import { manifestOf } from './manifest.js';

const wishSchema = z
  .object({
    capability: z.string().max(10_000).nullish().describe('What the skill should do.'),
    service: z.string().max(2000).nullish().describe('The service that it should use.'),
  })
  .default({});

function generationFailure(error: unknown): never {
  throw error instanceof Problem && error.code === 'model_failed'
    ? new Problem('generation_failed', error.message)
    : error;
}

@Controller()
export class GenerationController {
  constructor(private readonly generator: Generator) {}

  @Post('api/skills/generate')
  @Endpoint({
    access: ADMINS,
    summary: "Have the tenant's model write a skill, and queue it for review",
    reply: z.object({
      ok: z.literal(true),
      manifest: z.looseObject({ skill_id: z.string() }),
      needs_approval: z.literal(true),
    }),
  })
  async generate(
    @Caller() caller: Principal,
    @Body({ schema: wishSchema }) { capability, service }: z.infer<typeof wishSchema>,
  ): Promise<{ ok: true; manifest: JsonObject; needs_approval: true }> {
    if (!capability?.trim()) throw new Problem('bad_request', 'capability is required');
    const draft = await this.generator
      .generate(authorOf(caller), { capability, service })
      .catch(generationFailure);
    return { ok: true, manifest: manifestOf(draft), needs_approval: true };
  }
}
