import { Injectable, type CanActivate, type ExecutionContext } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import type { FastifyRequest } from 'fastify';
import { Problem, type Principal } from '#shared/contracts';
import { Keys, ConsoleSessions } from '#security/identity';
import { assertNotForged, readBearerKey, readSessionToken } from '../sessions/credentials.js';
import { ACCESS, PER_USER, type Access } from './endpoint.js';

@Injectable()
export class AccessGuard implements CanActivate {
  constructor(
    private readonly reflector: Reflector,
    private readonly keys: Keys,
    private readonly sessions: ConsoleSessions,
  ) {}

  async canActivate(context: ExecutionContext): Promise<boolean> {
    const access = this.reflector.get<Access | undefined>(ACCESS, context.getHandler()) ?? [];
    if (access === 'public') return true;
    const request = context.switchToHttp().getRequest<FastifyRequest>();
    const principal = await this.authenticate(request);
    if (!access.includes(principal.role)) {
      throw new Problem(
        'forbidden',
        `This needs the role ${access.join(' or ')}, and the key's role is ${principal.role}.`,
      );
    }
    if (principal.user !== null && !this.reflector.get<boolean>(PER_USER, context.getHandler()))
      throw new Problem('forbidden', 'This concerns the whole tenant, and the key is fixed to one user.');
    request.principal = principal;
    return true;
  }

  private authenticate(request: FastifyRequest): Promise<Principal> {
    const token = request.headers.authorization ? undefined : readSessionToken(request);
    if (!token) return this.keys.authenticate(readBearerKey(request));
    assertNotForged(request);
    return this.sessions.authenticate(token);
  }
}
