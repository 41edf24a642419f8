import { z } from 'zod';
import { idSchema } from '#shared/contracts';

const partsSchema = z.tuple([idSchema, idSchema]);

/** Names a request for input to a client. It grants nothing: each use is checked against the key and connection. */
export const formatInputId = (callId: string, id: string): string => `${callId}.${id}`;

export function parseInputId(text: unknown): { callId: string; id: string } | undefined {
  const parts = typeof text === 'string' ? partsSchema.safeParse(text.split('.')).data : undefined;
  return parts && { callId: parts[0], id: parts[1] };
}
