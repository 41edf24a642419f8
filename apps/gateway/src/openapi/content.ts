import { z } from 'zod';
import { referTo } from './components.js';

export const BYTES = { type: 'string', format: 'binary' } as const;
export const TEXT = { type: 'string' } as const;

/** A body's schema by media type. For server-sent events and JSON Lines, the schema is that of each item. */
export type Content = Record<string, z.ZodType | typeof BYTES | typeof TEXT>;

export function describeContent(content: Content): Record<string, { schema: object }> {
  return Object.fromEntries(
    Object.entries(content).map(([type, schema]) => [
      type,
      { schema: schema instanceof z.ZodType ? referTo(schema) : schema },
    ]),
  );
}
