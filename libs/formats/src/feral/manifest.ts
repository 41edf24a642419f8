import { z } from 'zod';
import type { Bundle, HttpAuth, HttpBinding, Skill, Tool } from '#contracts';
import { jsonOf, shapeOf } from '../bundle.js';

const nameSchema = z.string().regex(/^\w[\w.-]{0,127}$/, 'must be 1 to 128 letters, digits, "_", "." or "-"');

const endpointSchema = z.object({
  id: nameSchema,
  description: z.string(),
  method: z.string().toUpperCase().default('GET'),
  url: z.url({ protocol: /^https?$/ }),
  params: z
    .array(
      z.object({
        name: z.string(),
        type: z.enum(['string', 'number', 'integer', 'boolean', 'array', 'object']).default('string'),
        required: z.boolean().default(true),
        description: z.string().optional(),
      }),
    )
    .default([]),
});

const manifestSchema = z.object({
  skill_id: nameSchema,
  description: z.string(),
  version: z.string().default('1.0.0'),
  auth: z
    .object({ type: z.enum(['none', 'api_key', 'bearer']), api_key_header: z.string().nullish() })
    .nullish(),
  endpoints: z.array(endpointSchema).min(1),
});

function authOf({ auth, skill_id: secret }: z.infer<typeof manifestSchema>): HttpAuth | undefined {
  if (auth?.type === 'bearer') return { type: 'bearer', secret };
  if (auth?.type !== 'api_key') return undefined;
  const name = auth.api_key_header ?? 'Authorization';
  return { type: /^[^A-Z-]+$/.test(name) ? 'query' : 'header', name, secret };
}

function toolOf(
  { id, description, method, url, params }: z.infer<typeof endpointSchema>,
  auth?: HttpAuth,
): Tool {
  const argumentsIn = ['GET', 'DELETE'].includes(method) ? 'query' : 'json';
  const binding: HttpBinding = { runtime: 'http', method, url, argumentsIn, auth };
  return {
    id,
    description,
    inputSchema: {
      type: 'object',
      properties: Object.fromEntries(
        params.map(({ name, type, description }) => [name, { type, description }]),
      ),
      required: params.filter(({ required }) => required).map(({ name }) => name),
    },
    tier: method === 'GET' ? 'MONITORED' : 'CONTROLLED',
    lane: 'in-process',
    binding,
  };
}

export function loadFeralManifest(bundle: Bundle): Skill | undefined {
  const found = [...bundle].find(([path]) => /^[^/]+\.json$/i.test(path));
  if (!found) return undefined;
  const manifest = shapeOf(found[0], manifestSchema, jsonOf(...found));
  const auth = authOf(manifest);
  const hosts = [...new Set(manifest.endpoints.map(({ url }) => new URL(url).host))];
  return {
    name: manifest.skill_id,
    version: manifest.version,
    format: 'feral',
    description: manifest.description,
    tools: manifest.endpoints.map((endpoint) => toolOf(endpoint, auth)),
    secrets: auth ? [{ name: auth.secret, hosts }] : [],
    warnings: [],
  };
}
