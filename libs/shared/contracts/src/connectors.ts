import { z } from 'zod';
import { limitTotalChars } from './sizes.js';
import { MIB, hostPatternSchema, labelSchema, pageSchema, tcpAddressSchema, timeSchema } from './common.js';
import { headersSchema } from './headers.js';
import type { AuthRequirements } from './http-binding.js';
import { secretNameSchema } from './secrets.js';
import type { Binding, Skill } from './skills.js';
import { tierSchema } from './tiers.js';
import { buildUrlSchema } from './urls.js';

export const MAX_TOOL_TIMEOUT_MS = 3_600_000;

export const CONNECTOR_FILE = 'connector.json';
export function isConnector({ format }: Pick<Skill, 'format'>): boolean {
  return format === 'openapi' || format === 'mcp';
}

export const httpUrlSchema = buildUrlSchema({ protocol: /^https?$/ });

const authSchema = z.discriminatedUnion('type', [
  z.strictObject({ type: z.enum(['bearer', 'basic']) }),
  z.strictObject({ type: z.enum(['header', 'query', 'cookie']), name: labelSchema }),
  z.strictObject({
    type: z.literal('oauth2'),
    authorizeUrl: httpUrlSchema.optional(),
    tokenUrl: httpUrlSchema,
    scopes: z.array(z.string()).default([]),
  }),
]);

const variableSchema = z.string().regex(/^[a-z_]\w*$/i, 'must be the name of an environment variable');

export const stdioServerSchema = z.strictObject({
  command: z.string().min(1),
  args: z.array(z.string()).default([]),
  env: z.record(variableSchema, z.string()).default({}),
  secrets: z.record(variableSchema.pipe(secretNameSchema), z.array(hostPatternSchema)).default({}),
});
export type StdioServer = z.infer<typeof stdioServerSchema>;

/** What `connector.json` holds. */
export const connectorSettingsSchema = z.strictObject({
  name: z
    .string()
    .regex(/^[a-z\d][\w-]{0,63}$/i, 'must be 1 to 64 letters, digits, - or _')
    .optional(),
  description: z.string().optional(),
  tier: tierSchema.optional(),
  include: z.array(labelSchema).max(1000).optional(),
  exclude: z.array(labelSchema).max(1000).default([]),
  auth: authSchema.optional(),
  timeoutMs: z.int().min(1).max(MAX_TOOL_TIMEOUT_MS).optional(),
  headers: headersSchema.optional(),
  /** Secrets with their hosts, for `${NAME}` in the server's address, headers, arguments and variables. */
  secrets: z
    .record(
      z
        .string()
        .regex(/^\w{1,200}$/, 'must be letters, digits and _')
        .pipe(secretNameSchema),
      z.array(hostPatternSchema),
    )
    .optional(),
  workspace: z.enum(['shared', 'private']).optional(),
  openapi: z.string().optional(),
  documentUrl: httpUrlSchema.optional(),
  baseUrl: httpUrlSchema.optional(),
  mcp: z.union([z.strictObject({ url: httpUrlSchema }), stdioServerSchema]).optional(),
  tcp: z.array(tcpAddressSchema).max(100).optional(),
});
export type ConnectorSettings = z.infer<typeof connectorSettingsSchema>;

export type McpMethod =
  'tools/call' | 'prompts/get' | 'resources/list' | 'resources/read' | 'completion/complete';

export interface McpBinding extends Binding {
  /** Default: `tools/call`. */
  method?: McpMethod;
  /** The server's own name for the tool or prompt. */
  tool?: string;
  /** The server runs the tool only as a task. */
  needsTask?: boolean;
}

export interface RemoteMcpBinding extends McpBinding, AuthRequirements {
  runtime: 'mcp';
  url: string;
  headers?: Record<string, string>;
  /** How the server answered at install: with the older HTTP+SSE transport, or without a session. */
  transport?: 'sse' | 'stateless';
}

export interface StdioMcpBinding extends McpBinding, StdioServer {
  runtime: 'mcp-stdio';
  workspace?: 'shared' | 'private';
}

/** A URL's path has the braces percent-encoded. */
const REFERENCE = /\$(?:\{|%7B)(\w+)(?:\}|%7D)/g;

/** The NAME of each `${NAME}`. */
export const listReferences = (text: string): string[] =>
  [...text.matchAll(REFERENCE)].map(([, name = '']) => name);

/** Gives a function that replaces each `${NAME}` that names one of the values, with 1 MiB for all its texts. */
export function createReferenceFiller(): (text: string, values: Record<string, string>) => string {
  const count = limitTotalChars(
    MIB,
    "The secrets that the connector's ${NAME} references stand for total over 1 MiB.",
  );
  return (text, values) =>
    text.replaceAll(REFERENCE, (whole, name: string) =>
      Object.hasOwn(values, name) ? count(String(values[name])) : whole,
    );
}

export function isMcpBinding(binding: Binding): binding is RemoteMcpBinding | StdioMcpBinding {
  return binding.runtime === 'mcp' || binding.runtime === 'mcp-stdio';
}

export const serverLogSchema = z.object({
  user: z.string().nullable(),
  text: z.string().describe('The end of what the server printed, with secrets masked.'),
  live: z.boolean(),
  lastUsedAt: timeSchema,
});
export type ServerLog = z.infer<typeof serverLogSchema>;
export const serverLogPageSchema = pageSchema(serverLogSchema);
export const serverLogQuerySchema = z.strictObject({ user: labelSchema.optional() });

export const connectorSchema = z.object({
  name: z.string(),
  format: z.string(),
  description: z.string(),
  digest: z.string(),
  tools: z.array(z.string()),
});
export type Connector = z.infer<typeof connectorSchema>;
export const connectorPageSchema = pageSchema(connectorSchema);

export const upstreamChangesSchema = z.object({
  digest: z.string().describe('Pass it to `accept`, which installs exactly what was shown.'),
  added: z.array(z.unknown()),
  changed: z.array(z.object({ before: z.unknown(), after: z.unknown() })),
  removed: z.array(z.string()),
});
export type UpstreamChanges = z.infer<typeof upstreamChangesSchema>;

export const acceptChangesSchema = z.strictObject({ digest: labelSchema });
