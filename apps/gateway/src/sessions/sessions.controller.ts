import { Body, Controller, Delete, Post, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { Config, resolvePublicUrl } from '#platform/config';
import {
  linkTokenSchema,
  loginCodeSchema,
  loginSchema,
  signInLinkSchema,
  type Login,
  type LoginCode,
  type Principal,
  type SignInLink,
} from '#shared/contracts';
import { SignInTokens } from '#security/identity';
import { ANY_ROLE, Caller, Endpoint } from '../http/endpoint.js';
import { assertNoCsrf, setSessionCookie } from '../http/request-credentials.js';

const access = ANY_ROLE;

@Controller('v1/session')
export class SessionsController {
  constructor(
    private readonly config: Config,
    private readonly signInTokens: SignInTokens,
  ) {}

  @Post()
  @Endpoint({ access, summary: 'Trade the key for a session cookie', status: 204 })
  async open(@Caller() caller: Principal, @Res({ passthrough: true }) reply: FastifyReply): Promise<void> {
    setSessionCookie(reply, await this.signInTokens.openSession(caller));
  }

  @Delete()
  @Endpoint({ access, summary: 'End the session', status: 204 })
  async close(@Caller() caller: Principal, @Res({ passthrough: true }) reply: FastifyReply): Promise<void> {
    await this.signInTokens.signOut(caller);
    setSessionCookie(reply);
  }

  @Post('links')
  @Endpoint({
    access,
    summary: 'Make a link that signs in to the console once',
    reply: signInLinkSchema,
    status: 201,
  })
  async link(@Caller() caller: Principal): Promise<SignInLink> {
    const { token, expiresAt } = await this.signInTokens.issueLink(caller);
    // A fragment reaches no server's log.
    return {
      url: `${resolvePublicUrl(this.config)}/console/#link=${token}`,
      expiresAt: expiresAt.toISOString(),
    };
  }

  @Post('redeem')
  @Endpoint({
    access: 'public',
    summary: "Trade a link's token for a session cookie",
    status: 204,
    errors: ['unauthenticated', 'forbidden'],
  })
  async redeem(
    @Body({ schema: linkTokenSchema }) { token }: { token: string },
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<void> {
    assertNoCsrf(reply.request);
    setSessionCookie(reply, await this.signInTokens.redeemLink(token));
  }

  @Post('token')
  @Endpoint({
    access: 'public',
    summary: "Trade the code of a program's sign-in for a bearer token",
    reply: loginSchema,
    errors: ['unauthenticated'],
  })
  async login(@Body({ schema: loginCodeSchema }) code: LoginCode): Promise<Login> {
    const { token, expiresAt } = await this.signInTokens.redeemCode(code);
    return { token, expiresAt: expiresAt.toISOString() };
  }
}
