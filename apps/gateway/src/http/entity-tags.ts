import { createParamDecorator } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { digestJson } from '#shared/audit-chain';
import { Problem, type Precondition } from '#shared/contracts';

/** A resource's own version number where it has such a number, and otherwise a digest. */
function toEntityTag(resource: object): string {
  return `"${'version' in resource ? String(resource.version) : digestJson(resource).slice(-32)}"`;
}

/** Weak tags count, since a proxy that compresses replies weakens their tags. So do tags without quotes. */
function matches(header: string, etag: string | null): boolean {
  const tags = header.split(',').map((tag) => tag.trim().replace(/^(?:W\/)?"?(.*?)"?$/, '"$1"'));
  return etag !== null && (tags.includes('"*"') || tags.includes(etag));
}

/** The versions of the resource that a request reads or edits. Its route is marked `versioned`. */
export class EntityTags {
  constructor(private readonly reply: FastifyReply) {}

  /** Sends the resource's version as the `ETag`. */
  tag<Resource extends object>(resource: Resource): Resource {
    this.reply.header('etag', toEntityTag(resource));
    return resource;
  }

  /** Applies `If-Match` and `If-None-Match`. A request with neither header always passes. */
  readonly precondition: Precondition = (current) => {
    const { 'if-match': expected, 'if-none-match': unwanted } = this.reply.request.headers;
    const etag = current ? toEntityTag(current) : null;
    if ((expected === undefined || matches(expected, etag)) && !matches(unwanted ?? '', etag)) return;
    throw new Problem('stale_edit', 'Someone changed this after you read it, so nothing was saved.', {
      current: current ?? null,
      etag,
    });
  };
}

export const Etags = createParamDecorator(
  (_, context) => new EntityTags(context.switchToHttp().getResponse<FastifyReply>()),
);
