import { Body, Controller, Delete, Get, Param, Post, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { OAuthProviders } from '#features/authoring';
import {
  clientMetadataSchema,
  type ClientMetadata,
  newOAuthLinkSchema,
  oauthCallbackQuerySchema,
  oauthConnectionPageSchema,
  oauthLinkSchema,
  oauthProviderPageSchema,
  secretNameSchema,
  userQuerySchema,
  type OAuthCallback,
  type OAuthLink,
  type OAuthProvider,
  type Page,
  type Principal,
  type UserQuery,
} from '#shared/contracts';
import { resolveEndUser } from '#security/identity';
import {
  CLIENT_METADATA_PATH,
  OAuthConnections,
  OAuthDiscovery,
  AuthorizationCodeFlow,
} from '#security/oauth';
import { ADMINS, Caller, Endpoint } from '../http/endpoint.js';
import { sendWholeList } from '../http/streams.js';
import { TEXT } from '../openapi/content.js';

const PRIVATE = {
  'cache-control': 'no-store',
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
};

@Controller()
export class OAuthController {
  constructor(
    private readonly providers: OAuthProviders,
    private readonly connections: OAuthConnections,
    private readonly codeFlow: AuthorizationCodeFlow,
    private readonly discovery: OAuthDiscovery,
  ) {}

  @Get('v1/oauth/providers')
  @Endpoint({
    access: ADMINS,
    perUser: true,
    summary: 'List the OAuth providers that skills name',
    reply: oauthProviderPageSchema,
  })
  async listProviders(@Caller() { tenantId }: Principal): Promise<Page<OAuthProvider>> {
    return { items: await this.providers.list(tenantId), nextCursor: null };
  }

  @Get('v1/oauth/connections')
  @Endpoint({
    access: ADMINS,
    perUser: true,
    summary: 'List OAuth connections, without their tokens',
    reply: oauthConnectionPageSchema,
  })
  async list(@Caller() caller: Principal, @Res() reply: FastifyReply): Promise<void> {
    await sendWholeList(reply, this.connections.list(caller));
  }

  @Post('v1/oauth/connections/:name')
  @Endpoint({
    access: ADMINS,
    perUser: true,
    summary: 'Make a link that connects an account',
    reply: oauthLinkSchema,
    status: 201,
  })
  start(
    @Caller() caller: Principal,
    @Param('name', { schema: secretNameSchema }) name: string,
    @Body({ schema: newOAuthLinkSchema }) { user }: UserQuery,
  ): Promise<OAuthLink> {
    return this.providers.start(caller, name, resolveEndUser(caller, user));
  }

  @Delete('v1/oauth/connections/:name')
  @Endpoint({ access: ADMINS, perUser: true, summary: "Forget a connection's tokens", status: 204 })
  remove(
    @Caller() caller: Principal,
    @Param('name', { schema: secretNameSchema }) name: string,
    @Query({ schema: userQuerySchema }) { user }: UserQuery,
  ): Promise<void> {
    return this.connections.remove(caller, name, resolveEndUser(caller, user));
  }

  @Get('oauth/connect/:token')
  @Endpoint({ access: 'public', summary: 'Send the holder of a link to the provider', status: 302 })
  async connect(@Param('token') token: string, @Res() reply: FastifyReply): Promise<void> {
    await reply.headers(PRIVATE).redirect(await this.codeFlow.buildAuthorizationUrl(token), 302);
  }

  @Get(CLIENT_METADATA_PATH)
  @Endpoint({
    access: 'public',
    summary: "Skillyard's metadata as a client of MCP servers' OAuth providers",
    reply: clientMetadataSchema,
  })
  clientMetadata(): ClientMetadata {
    return this.discovery.clientMetadata;
  }

  @Get('oauth/callback')
  @Endpoint({
    access: 'public',
    summary: 'Where the provider sends the browser back',
    produces: { 'text/plain': TEXT },
    errors: ['bad_request', 'not_found', 'upstream_failed'],
  })
  async callback(
    @Query({ schema: oauthCallbackQuerySchema }) query: OAuthCallback,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const { name, user } = await this.codeFlow.complete(query);
    await reply
      .headers(PRIVATE)
      .type('text/plain; charset=utf-8')
      .send(`${name} is connected for ${user || 'the whole team'}. You can close this page.\n`);
  }
}
