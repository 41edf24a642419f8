import type { CallHandler, ExecutionContext, NestInterceptor } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { mergeMap, type Observable } from 'rxjs';
import { z } from 'zod';
import { mapPaced, runPaced } from '#platform/process';
import { isJsonObject, type JsonObject } from '#shared/contracts';

/** The fields in which replies list what a tenant has stored. */
const LIST_FIELDS = ['items', 'skills', 'steps', 'calls', 'changes'];

export const hasList = (reply: unknown): boolean =>
  reply instanceof z.ZodObject && LIST_FIELDS.some((field) => field in reply.shape);

/** The bytes of `JSON.stringify(reply)`, with the items of its lists serialized within the tenant's share. */
export async function serializePaced(tenantId: string, reply: JsonObject): Promise<Buffer> {
  const serialize = (value: unknown): Buffer => Buffer.from(JSON.stringify(value ?? null));
  const parts: Buffer[] = [Buffer.from('{')];
  const comma = Buffer.from(',');
  for (const [field, value] of Object.entries(reply)) {
    if (value === undefined) continue;
    if (parts.length > 1) parts.push(comma);
    parts.push(serialize(field), Buffer.from(':'));
    if (Array.isArray(value)) {
      parts.push(Buffer.from('['));
      for (const [index, item] of (await mapPaced(tenantId, value, serialize)).entries())
        parts.push(...(index > 0 ? [comma, item] : [item]));
      parts.push(Buffer.from(']'));
    } else parts.push(await runPaced(tenantId, () => serialize(value)));
  }
  parts.push(Buffer.from('}'));
  return runPaced(tenantId, () => Buffer.concat(parts));
}

/** Fastify would serialize a whole list in one step, while other tenants wait. */
export class ListSerializer implements NestInterceptor {
  intercept(context: ExecutionContext, next: CallHandler<unknown>): Observable<unknown> {
    const reply = context.switchToHttp().getResponse<FastifyReply>();
    const { principal } = reply.request;
    return next.handle().pipe(
      mergeMap(async (body) => {
        if (!principal || !isJsonObject(body) || !LIST_FIELDS.some((field) => field in body)) return body;
        const json = await serializePaced(principal.tenantId, body);
        reply.header('content-type', 'application/json; charset=utf-8');
        return json;
      }),
    );
  }
}
