import type { Seen } from '../support/upstream.js';

export const text = { type: 'string' };
export const binary = { type: 'string', format: 'binary' };
export const ref = (name: string) => ({ $ref: `#/components/schemas/${name}` });

export const takes = (type: string, schema: object, media: object = {}) => ({
  requestBody: { required: true, content: { [type]: { schema, ...media } } },
});

/** A document titled `api`, with a path for each operation. One is a POST unless it has a `method`. */
export function documentWith(url: string, operations: Record<string, any>, rest: object = {}) {
  const paths = Object.entries(operations).map(([operationId, { method = 'post', ...operation }]) => [
    `/${operationId}`,
    { [method]: { operationId, ...operation } },
  ]);
  return {
    openapi: '3.1.0',
    info: { title: 'api' },
    servers: [{ url }],
    paths: Object.fromEntries(paths),
    ...rest,
  };
}

/** The parts of a multipart request: text as it is, and a file as its name, type and bytes. */
export async function parseParts({ bytes, headers }: Seen) {
  const init = { headers: { 'content-type': headers['content-type']! } };
  const parts = [];
  for (const [name, part] of await new Response(new Uint8Array(bytes), init).formData())
    parts.push(
      typeof part === 'string' ? [name, part] : [name, part.name, part.type, Buffer.from(await part.bytes())],
    );
  return parts;
}
