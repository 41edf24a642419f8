import { Body, Controller, Get, Post, Query, Req } from '@nestjs/common';
import { parseCookie } from 'cookie';
import type { FastifyRequest } from 'fastify';
import { NoEffectWarnings } from '#execution/calls';
import {
  consentQuerySchema,
  consentRequestSchema,
  consentResultSchema,
  consentSchema,
  type Consent,
  type ConsentRequest,
  type ConsentResult,
  type Principal,
} from '#shared/contracts';
import { Consents } from '#security/oauth';
import { Caller, AGENTS_AND_ADMINS, Endpoint } from '../http/endpoint.js';

@Controller('v1/consent')
export class ConsentController {
  constructor(
    private readonly consents: Consents,
    private readonly warnings: NoEffectWarnings,
  ) {}

  @Get()
  @Endpoint({
    access: AGENTS_AND_ADMINS,
    summary: "Read an MCP client's request, in the browser where it began",
    reply: consentRequestSchema,
    errors: ['not_found'],
  })
  describe(
    @Caller() caller: Principal,
    @Query({ schema: consentQuerySchema }) { request }: { request: string },
    @Req() { headers }: FastifyRequest,
  ): Promise<ConsentRequest> {
    return this.consents.describe(caller, request, parseCookie(headers.cookie ?? ''));
  }

  @Post()
  @Endpoint({
    access: AGENTS_AND_ADMINS,
    summary: "Grant or refuse an MCP client's request",
    reply: consentResultSchema,
    errors: ['not_found'],
  })
  async decide(
    @Caller() caller: Principal,
    @Body({ schema: consentSchema }) consent: Consent,
    @Req() { headers }: FastifyRequest,
  ): Promise<ConsentResult> {
    const { url, key } = await this.consents.decide(caller, consent, parseCookie(headers.cookie ?? ''));
    return { url, warnings: key ? await this.warnings.forKey(caller.tenantId, key) : [] };
  }
}
