import { z } from 'zod';
import { logLevelSchema } from './calls.js';
import type { JsonObject } from './common.js';
import { asObject } from './json-schema.js';
import { opaqueObject } from './stored.js';

/** What an MCP server asks of its caller in the middle of a call. */
export const inputRequestSchema = z.object({
  method: z.enum(['elicitation/create', 'sampling/createMessage', 'roots/list']),
  params: opaqueObject.optional(),
});
export type InputRequest = z.infer<typeof inputRequestSchema>;

export const inputAnswerSchema = z.union([
  z.object({ result: opaqueObject }),
  z.object({ error: z.object({ code: z.int(), message: z.string() }) }),
]);
export type InputAnswer = z.infer<typeof inputAnswerSchema>;

/** The kinds of request that a client can answer, as MCP's capabilities and their members. */
export const INPUT_KINDS = [
  'elicitation.form',
  'elicitation.url',
  'sampling',
  'sampling.tools',
  'roots',
] as const;
export type InputKind = (typeof INPUT_KINDS)[number];

/** The MCP client that made a call. */
export const callClientSchema = z.object({
  answers: z.array(z.enum(INPUT_KINDS)),
  /** Tells apart the clients that share a key. Since 2026 clients have no connection. */
  connection: z.string().nullable(),
  /** Absent if the client asked for no log messages. */
  logLevel: logLevelSchema.optional(),
});
export type CallClient = z.infer<typeof callClientSchema>;

export function findInputKind({ method, params = {} }: InputRequest): InputKind {
  if (method === 'elicitation/create') return params.mode === 'url' ? 'elicitation.url' : 'elicitation.form';
  if (method === 'roots/list') return 'roots';
  return params.tools !== undefined || params.toolChoice !== undefined ? 'sampling.tools' : 'sampling';
}

export function toCapabilities(kinds: readonly InputKind[]): Record<string, Record<string, object>> {
  const capabilities: Record<string, Record<string, object>> = {};
  for (const [name = '', member] of kinds.map((kind) => kind.split('.')))
    capabilities[name] = { ...capabilities[name], ...(member && { [member]: {} }) };
  return capabilities;
}

export function toInputKinds(capabilities: JsonObject): InputKind[] {
  return INPUT_KINDS.filter((kind) => {
    const [name = '', member] = kind.split('.');
    if (!capabilities[name]) return false;
    const members = asObject(capabilities[name]);
    // Elicitation that names no mode means forms.
    return !member || member in members || (member === 'form' && !('url' in members));
  });
}
