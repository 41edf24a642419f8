import { Body, Controller, Delete, Post, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Config, resolvePublicUrl } from '#platform/config';
import { linkTokenSchema, signInLinkSchema, type SignInLink } from '#shared/contracts';
import { ConsoleSessions } from '#security/identity';
import { Endpoint, type Access } from '../http/endpoint.js';
import { assertNotForged, readBearerKey, readSessionToken, setSessionCookie } from './credentials.js';

const access: Access = ['agent', 'reviewer', 'admin', 'operator'];

/** Opening a session or making a link takes the key itself, so that no session can prolong itself. */
@Controller('v1/session')
export class SessionsController {
  constructor(
    private readonly config: Config,
    private readonly sessions: ConsoleSessions,
  ) {}

  @Post()
  @Endpoint({ access, summary: 'Trade the key for a session cookie', status: 204 })
  async open(@Res({ passthrough: true }) reply: FastifyReply): Promise<void> {
    setSessionCookie(reply, await this.sessions.open(readBearerKey(reply.request)));
  }

  @Delete()
  @Endpoint({ access, summary: 'End the session', status: 204 })
  async close(@Res({ passthrough: true }) reply: FastifyReply): Promise<void> {
    const token = readSessionToken(reply.request);
    if (token) await this.sessions.close(token);
    setSessionCookie(reply);
  }

  @Post('links')
  @Endpoint({
    access,
    summary: 'Make a link that signs in to the console once',
    reply: signInLinkSchema,
    status: 201,
  })
  async link(@Req() request: FastifyRequest): Promise<SignInLink> {
    const { token, expiresAt } = await this.sessions.link(readBearerKey(request));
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
    assertNotForged(reply.request);
    setSessionCookie(reply, await this.sessions.redeem(token));
  }
}
