import { Injectable, type CanActivate, type ExecutionContext } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import type { FastifyRequest } from 'fastify';
import { Problem } from '#contracts';
import { Keys } from '#identity';
import { ACCESS, type Access } from './endpoint.js';

@Injectable()
export class AccessGuard implements CanActivate {
  constructor(
    private readonly reflector: Reflector,
    private readonly keys: Keys,
  ) {}

  async canActivate(context: ExecutionContext): Promise<boolean> {
    const access = this.reflector.get<Access | undefined>(ACCESS, context.getHandler()) ?? [];
    if (access === 'public') return true;
    const request = context.switchToHttp().getRequest<FastifyRequest>();
    const key = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '')?.[1];
    if (!key) throw new Problem('unauthenticated', 'Send a key in the header "Authorization: Bearer KEY".');
    const principal = await this.keys.authenticate(key);
    if (!access.includes(principal.role)) {
      throw new Problem(
        'forbidden',
        `This needs the role ${access.join(' or ')}, and the key's role is ${principal.role}.`,
      );
    }
    request.principal = principal;
    return true;
  }
}
