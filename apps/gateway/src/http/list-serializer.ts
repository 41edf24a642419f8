import type { CallHandler, ExecutionContext, NestInterceptor } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { mergeMap, type Observable } from 'rxjs';
import { z } from 'zod';
import { mapPaced, runPaced, TenantLimiter } from '#platform/process';
import { isJsonObject, type JsonObject } from '#shared/contracts';

/** The fields in which replies list what a tenant has stored. */
const LIST_FIELDS = ['items', 'skills', 'steps', 'calls', 'changes', 'added'];

const COMMA = Buffer.from(',');

/** Replies that are serialized in turns would otherwise all be in memory together. None is refused: its work is done. */
const serializations = new TenantLimiter({ what: 'replies', perTenant: 4, maxWaiting: Infinity });

export const hasList = (reply: unknown): boolean =>
  reply instanceof z.ZodArray ||
  (reply instanceof z.ZodObject && LIST_FIELDS.some((field) => field in reply.shape));

const isList = (body: unknown): body is JsonObject | unknown[] =>
  Array.isArray(body) || (isJsonObject(body) && LIST_FIELDS.some((field) => field in body));

const serialize = (value: unknown): Buffer => Buffer.from(JSON.stringify(value ?? null));

async function serializeValue(tenantId: string, value: unknown): Promise<Buffer[]> {
  if (!Array.isArray(value)) return [await runPaced(tenantId, () => serialize(value))];
  const items = await mapPaced(tenantId, value, serialize);
  return [
    Buffer.from('['),
    ...items.flatMap((item, index) => (index > 0 ? [COMMA, item] : [item])),
    Buffer.from(']'),
  ];
}

async function serializeFields(tenantId: string, reply: JsonObject): Promise<Buffer[]> {
  const parts: Buffer[][] = [];
  for (const [field, value] of Object.entries(reply)) {
    if (value === undefined) continue;
    if (parts.length > 0) parts.push([COMMA]);
    parts.push([serialize(field), Buffer.from(':')], await serializeValue(tenantId, value));
  }
  return [Buffer.from('{'), ...parts.flat(), Buffer.from('}')];
}

/** The bytes of `JSON.stringify(reply)`, with the items of its lists serialized within the tenant's share. */
export function serializePaced(tenantId: string, reply: JsonObject | unknown[]): Promise<Buffer> {
  return serializations.run(tenantId, async () => {
    const parts = await (Array.isArray(reply)
      ? serializeValue(tenantId, reply)
      : serializeFields(tenantId, reply));
    return runPaced(tenantId, () => Buffer.concat(parts));
  });
}

/** Fastify would serialize a whole list in one step, while other tenants wait. */
export class ListSerializer implements NestInterceptor {
  intercept(context: ExecutionContext, next: CallHandler<unknown>): Observable<unknown> {
    const reply = context.switchToHttp().getResponse<FastifyReply>();
    const { principal } = reply.request;
    return next.handle().pipe(
      mergeMap(async (body) => {
        if (!principal || !isList(body)) return body;
        const json = await serializePaced(principal.tenantId, body);
        reply.header('content-type', 'application/json; charset=utf-8');
        return json;
      }),
    );
  }
}
