import { hash } from 'node:crypto';
import { z } from 'zod';
import {
  CONNECTOR_FILE,
  connectorSettingsSchema,
  higherTier,
  jsonObjectSchema,
  SKILL_NAME,
  toolKey,
  type Bundle,
  type HttpAuth,
  type RemoteMcpBinding,
  type Skill,
  type StdioMcpBinding,
  type Tool,
} from '#shared/contracts';
import { filterWarnings, isKept, secretsFor, readConnectorSettings } from '../connector-settings.js';
import { badFile } from '../reading/files.js';

const STDIO_TIMEOUT_MS = 120_000;

/** A wrongly typed part, or `null` for a missing one, is dropped. Clients would refuse a whole listing for it. */
const lenient = <Value>(schema: z.ZodType<Value>): z.ZodType<Value | undefined> =>
  schema.optional().catch(undefined);

const definitionSchema = z.object({
  name: z.string(),
  title: lenient(z.string()),
  description: lenient(z.string()),
  inputSchema: jsonObjectSchema.catch({ type: 'object' }),
  outputSchema: lenient(jsonObjectSchema),
  annotations: lenient(
    z.looseObject({
      title: lenient(z.string()),
      readOnlyHint: lenient(z.boolean()),
      destructiveHint: lenient(z.boolean()),
      idempotentHint: lenient(z.boolean()),
      openWorldHint: lenient(z.boolean()),
    }),
  ),
});

/** An MCP server named in `connector.json`. Its tools are asked for at install: see `withMcpTools`. */
export function loadMcpServer(bundle: Bundle): Skill | undefined {
  const settings = readConnectorSettings(bundle);
  if (!settings?.mcp) return undefined;
  const { mcp, name } = settings;
  if (!name) throw badFile(CONNECTOR_FILE, 'name: is required.');
  const skill = {
    name,
    version: '0',
    format: 'mcp',
    description: settings.description ?? `The tools of the MCP server ${name}.`,
    tools: [],
    warnings: [],
  };
  if ('url' in mcp) {
    const auth: HttpAuth | undefined = settings.auth && {
      ...settings.auth,
      secret: name,
      ...(settings.auth.type === 'oauth2' && { resource: mcp.url }),
    };
    const binding: RemoteMcpBinding = { runtime: 'mcp', url: mcp.url, auth };
    return {
      ...skill,
      secrets: secretsFor(auth ? [{ auth, url: mcp.url }] : []),
      discovery: { lane: 'in-process', binding, volatile: true },
    };
  }
  if (settings.auth)
    throw badFile(
      CONNECTOR_FILE,
      'auth: is for a server with a URL. A command gets its credentials from mcp.secrets.',
    );
  const binding: StdioMcpBinding = { runtime: 'mcp-stdio', ...mcp };
  const secrets = Object.entries(mcp.secrets).map(([secret, hosts]) => ({ name: secret, hosts }));
  return { ...skill, secrets, discovery: { lane: 'sandbox', binding, volatile: true } };
}

/** Pins what the server listed. What it says of its own tools never lowers their tier. */
export function withMcpTools(skill: Skill, files: Bundle, listed: unknown[]): Skill {
  const settings = readConnectorSettings(files) ?? connectorSettingsSchema.parse({});
  const { lane = 'in-process', binding = { runtime: 'mcp' } } = skill.discovery ?? {};
  const definitions = listed.flatMap((item) => definitionSchema.safeParse(item).data ?? []);
  const unread = listed.length - definitions.length;
  const tools = new Map<string, Tool>();
  for (const { name, description, ...definition } of definitions.toSorted((a, b) =>
    a.name < b.name ? -1 : 1,
  )) {
    if (!isKept(settings, [name])) continue;
    const isUsable = SKILL_NAME.test(name) && !tools.has(toolKey(name));
    const id = isUsable
      ? name
      : `${name.replace(/\W/g, '_').slice(0, 100)}_${hash('sha256', name).slice(0, 8)}`;
    tools.set(toolKey(id), {
      ...definition,
      id,
      description: description ?? definition.title ?? name,
      tier: higherTier('CONTROLLED', settings.tier ?? 'SAFE'),
      lane,
      binding: Object.assign({ tool: name }, binding),
      timeoutMs: lane === 'sandbox' ? STDIO_TIMEOUT_MS : undefined,
    });
  }
  const warnings = [
    ...skill.warnings,
    ...filterWarnings(
      settings,
      definitions.map(({ name }) => name),
    ),
    ...(unread > 0 ? [`${unread} of the server's tool definitions are malformed, and are left out.`] : []),
  ];
  return { ...skill, tools: [...tools.values()], warnings };
}
