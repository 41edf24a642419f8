import { Controller, Get, Param, Query, Res, UseFilters } from '@nestjs/common';
import { parseCookie, stringifySetCookie } from 'cookie';
import type { FastifyReply } from 'fastify';
import { Config, resolvePublicUrl } from '#platform/config';
import {
  providerQuerySchema,
  signInOptionsSchema,
  ssoStartQuerySchema,
  type SignInOptions,
  type SsoStart,
} from '#shared/contracts';
import { SIGN_IN_MS, SsoSignInFlow } from '#security/identity';
import { Endpoint } from '../http/endpoint.js';
import { PageProblemFilter } from '../http/page-problem.filter.js';

const PRIVATE = { 'cache-control': 'no-store', 'referrer-policy': 'no-referrer' };

/** Each attempt has a cookie of its own, so that several tabs can sign in at once. */
const cookieName = (state: string): string => `skillyard_sso_${state.replace(/[^\w-]/g, '').slice(0, 16)}`;

@Controller()
export class SsoSignInController {
  constructor(
    private readonly config: Config,
    private readonly flow: SsoSignInFlow,
  ) {}

  @Get('v1/session/options')
  @Endpoint({ access: 'public', summary: 'Find out where people sign in', reply: signInOptionsSchema })
  options(@Query({ schema: providerQuerySchema }) { tenant }: { tenant?: string }): Promise<SignInOptions> {
    return this.flow.describeOptions(tenant);
  }

  @Get('sso/:tenant/start')
  @UseFilters(PageProblemFilter)
  @Endpoint({
    access: 'public',
    summary: "Send the browser to the tenant's provider",
    status: 302,
    errors: ['egress_refused', 'upstream_failed'],
  })
  async start(
    @Param('tenant') tenant: string,
    @Query({ schema: ssoStartQuerySchema }) request: SsoStart,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const { url, state, encrypted } = await this.flow.start(tenant, request);
    this.keepAttempt(reply, state, encrypted);
    await reply.redirect(url, 302);
  }

  @Get('sso/:tenant/callback')
  @UseFilters(PageProblemFilter)
  @Endpoint({
    access: 'public',
    summary: 'Where the provider sends the browser back',
    status: 302,
    errors: ['unauthenticated', 'forbidden', 'upstream_failed'],
  })
  async callback(@Param('tenant') tenant: string, @Res() reply: FastifyReply): Promise<void> {
    const { url, headers } = reply.request;
    const query = new URL(url, resolvePublicUrl(this.config)).searchParams;
    const state = query.get('state') ?? '';
    const encrypted = parseCookie(headers.cookie ?? '')[cookieName(state)];
    this.keepAttempt(reply, state);
    await reply.redirect(await this.flow.finish(tenant, query.toString(), encrypted), 302);
  }

  /** With no attempt, removes the cookie. It is Lax, since the browser returns from another site. */
  private keepAttempt(reply: FastifyReply, state: string, encrypted = ''): void {
    const cookie = stringifySetCookie({
      name: cookieName(state),
      value: encrypted,
      maxAge: encrypted ? SIGN_IN_MS / 1000 : 0,
      path: '/sso',
      httpOnly: true,
      sameSite: 'lax',
      secure: resolvePublicUrl(this.config).startsWith('https:'),
    });
    reply.headers({ ...PRIVATE, 'set-cookie': cookie });
  }
}
