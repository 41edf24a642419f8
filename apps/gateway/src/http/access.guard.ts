import { Injectable, type CanActivate, type ExecutionContext } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Config } from '#platform/config';
import { Problem, type Principal, type Role } from '#shared/contracts';
import { actInRole, BearerAuthenticator, isPerson, listRoles, SignInTokens } from '#security/identity';
import { describeChallenge } from '#security/oauth';
import { assertNoCsrf, readBearerToken, readSessionToken } from './request-credentials.js';
import { ACCESS, PER_USER, TAKES_OAUTH, type Access } from './endpoint.js';

function wrongRole(principal: Principal, access: readonly Role[]): Problem {
  const heldRolesText = `${isPerson(principal) ? 'your' : "the key's"} role is ${listRoles(principal).join(' and ')}`;
  return new Problem('forbidden', `This needs the role ${access.join(' or ')}, and ${heldRolesText}.`);
}

@Injectable()
export class AccessGuard implements CanActivate {
  constructor(
    private readonly config: Config,
    private readonly reflector: Reflector,
    private readonly bearers: BearerAuthenticator,
    private readonly signInTokens: SignInTokens,
  ) {}

  async canActivate(context: ExecutionContext): Promise<boolean> {
    const handler = context.getHandler();
    const access = this.reflector.get<Access | undefined>(ACCESS, handler) ?? [];
    if (access === 'public') return true;
    const request = context.switchToHttp().getRequest<FastifyRequest>();
    const takesOAuth = this.reflector.get<boolean>(TAKES_OAUTH, handler);
    const caller = await this.authenticate(request).catch((error: unknown) => {
      const reply = context.switchToHttp().getResponse<FastifyReply>();
      if (takesOAuth) reply.header('www-authenticate', describeChallenge(this.config, request.headers.host));
      throw error;
    });
    if (caller.credential?.kind === 'oauth' && !takesOAuth)
      throw new Problem('unauthenticated', 'This token was issued for /mcp alone.');
    // The same caller, in the role that this route takes.
    const principal = actInRole(caller, access);
    if (!principal) throw wrongRole(caller, access);
    if (principal.user !== null && !this.reflector.get<boolean>(PER_USER, handler))
      throw new Problem('forbidden', 'This concerns the whole tenant, and the key is fixed to one user.');
    request.principal = principal;
    return true;
  }

  private async authenticate(request: FastifyRequest): Promise<Principal> {
    const { authorization, 'skillyard-tenant': tenantSlug } = request.headers;
    const cookie = authorization ? undefined : readSessionToken(request);
    if (!cookie) return this.bearers.authenticate(readBearerToken(request), tenantSlug as string | undefined);
    assertNoCsrf(request);
    return this.signInTokens.authenticateCookie(cookie);
  }
}
