import {
  applyDecorators,
  createParamDecorator,
  HttpCode,
  Param,
  SetMetadata,
  UseInterceptors,
} from '@nestjs/common';
import { ApiBearerAuth, ApiExtension } from '@nestjs/swagger';
import type { FastifyRequest } from 'fastify';
import type { Origin } from '#execution/calls';
import { idSchema, labelSchema, notFound, Problem, type Principal, type Role } from '#shared/contracts';
import { describeOperation, type Operation } from '../openapi/operation.js';
import { hasList, ListSerializer } from './list-serializer.js';

export type Access = 'public' | readonly Role[];
export const ACCESS = Symbol('access');
export const PER_USER = Symbol('perUser');
export const TAKES_OAUTH = Symbol('takesOAuth');

export const AGENTS_AND_ADMINS: Access = ['agent', 'admin'];
export const REVIEWERS: Access = ['reviewer', 'admin'];
export const TENANT_ROLES: Access = ['agent', 'reviewer', 'admin'];
export const ADMINS: Access = ['admin'];
export const OPERATOR: Access = ['operator'];
export const ADMINS_AND_OPERATOR: Access = ['admin', 'operator'];
export const ALL_BUT_AGENTS: Access = ['reviewer', 'admin', 'operator'];
export const ANY_ROLE: Access = ['agent', 'reviewer', 'admin', 'operator'];

declare module 'fastify' {
  interface FastifyRequest {
    principal?: Principal;
  }
}

interface EndpointOptions extends Operation {
  access: Access;
  /** The handler limits a key that is fixed to a user to that user's data. Every route open to agents must. */
  perUser?: boolean;
  /** The route is part of the resource that OAuth access tokens are issued for. */
  takesOAuth?: boolean;
}

/** States a route's access and contract once, for the guard and for OpenAPI. A route without it is closed. */
export function Endpoint({
  access,
  perUser = access.includes('agent'),
  takesOAuth = false,
  ...operation
}: EndpointOptions): MethodDecorator {
  return applyDecorators(
    SetMetadata(ACCESS, access),
    SetMetadata(PER_USER, perUser),
    SetMetadata(TAKES_OAUTH, takesOAuth),
    HttpCode(operation.status ?? 200),
    ApiExtension('x-access', access),
    ...(access === 'public' ? [] : [ApiBearerAuth()]),
    ...(hasList(operation.reply) ? [UseInterceptors(new ListSerializer())] : []),
    ...describeOperation(operation),
  );
}

/** The authenticated `Principal`. */
export const Caller = createParamDecorator(
  (_, context) => context.switchToHttp().getRequest<FastifyRequest>().principal,
);

/** The `Origin` of a call: its idempotency key and trace context. */
export const CallOrigin = createParamDecorator((_, context): Origin => {
  const { headers } = context.switchToHttp().getRequest<FastifyRequest>();
  const { 'idempotency-key': idempotencyKey, traceparent } = headers as Record<string, string | undefined>;
  if (idempotencyKey !== undefined && !labelSchema.safeParse(idempotencyKey).success) {
    throw new Problem('invalid_request', 'Idempotency-Key must be 1 to 200 printable characters.');
  }
  return { idempotencyKey, traceparent };
});

/** A path parameter that is an id. A malformed id is a 404, like any other unknown id. */
export function Id(name = 'id'): ParameterDecorator {
  return Param(name, {
    transform(value: string): string {
      if (!idSchema.safeParse(value).success) throw notFound('id');
      return value.toLowerCase();
    },
  });
}
