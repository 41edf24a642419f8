import { hash } from 'node:crypto';
import { z } from 'zod';
import {
  connectorSettingsSchema,
  higherTier,
  jsonObjectSchema,
  withBoundedErrors,
  SKILL_NAME,
  normalizeToolName,
  type Bundle,
  type JsonObject,
  type McpBinding,
  type McpMethod,
  type RemoteMcpBinding,
  type Skill,
  type Tool,
} from '#shared/contracts';
import { listUnmatchedGlobWarnings, passesToolFilter, readConnectorSettings } from '../connector-settings.js';
import { listIgnoredSettings, MAX_IGNORED_SETTINGS } from '../reading/ignored-settings.js';

const TIMEOUT_MS = 600_000;
const MAX_INSTRUCTION_CHARS = 16_000;

/** What a server listed, unchecked. */
export interface McpListing {
  tools: unknown[];
  prompts: unknown[];
  /** Absent if the server has no resources. */
  resources?: unknown[];
  resourceTemplates?: unknown[];
  instructions?: string;
  hasCompletions: boolean;
  /** What the listing showed about the way to reach the server. */
  binding?: Pick<RemoteMcpBinding, 'transport'>;
  warnings: string[];
}

/** A wrongly typed part, or `null` for a missing one, is dropped. Clients would refuse a whole listing for it. */
const lenient = <Value>(schema: z.ZodType<Value>): z.ZodType<Value | undefined> =>
  schema.optional().catch(undefined);

const described = {
  name: z.string(),
  title: lenient(z.string()),
  description: lenient(z.string()),
  icons: lenient(z.array(z.looseObject({ src: z.string() }))),
  _meta: lenient(jsonObjectSchema),
};

const toolSchema = z.object({
  ...described,
  inputSchema: jsonObjectSchema.catch({ type: 'object' }),
  outputSchema: lenient(jsonObjectSchema),
  execution: lenient(z.object({ taskSupport: z.string() })),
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

const argumentSchema = z.object({ ...described, required: lenient(z.boolean()) });
const promptSchema = z.object({ ...described, arguments: lenient(z.array(argumentSchema)) });

const content = { ...described, mimeType: lenient(z.string()), annotations: lenient(jsonObjectSchema) };
export const listedResourceSchema = z.object({ ...content, uri: z.string(), size: lenient(z.number()) });
const templateSchema = z.object({ ...content, uriTemplate: z.string() });

/** A tool before it has an id, a tier and a way to its server. */
type Definition = Omit<Tool, 'id' | 'tier' | 'lane' | 'binding'> & {
  /** What `include` and `exclude` match, and the id if that is usable. */
  name: string;
  request: Omit<McpBinding, 'runtime'>;
};

const objectSchema = (properties: JsonObject, required = Object.keys(properties)): JsonObject => ({
  type: 'object',
  properties,
  required,
  additionalProperties: true,
});

function defineTool({
  name,
  description,
  icons,
  _meta,
  execution,
  ...rest
}: z.infer<typeof toolSchema>): Definition {
  return {
    ...rest,
    name,
    description: description ?? rest.title ?? name,
    mcpMetadata: (icons ?? _meta) && { icons, _meta },
    request: { tool: name, ...(execution?.taskSupport === 'required' && { needsTask: true }) },
  };
}

function definePrompt(prompt: z.infer<typeof promptSchema>): Definition {
  const { name, description = name, arguments: args = [] } = prompt;
  const properties = args.map((argument) => [argument.name, { type: 'string' }] as const);
  const required = args.filter((argument) => argument.required).map((argument) => argument.name);
  return {
    name: `prompt_${name}`,
    description,
    inputSchema: objectSchema(Object.fromEntries(properties), [...new Set(required)]),
    readOnly: true,
    mcpMetadata: prompt,
    request: { method: 'prompts/get', tool: name },
  };
}

function defineRequest(method: McpMethod, description: string, properties: JsonObject): Definition {
  const name = method.replace('/', '_');
  return { name, description, inputSchema: objectSchema(properties), readOnly: true, request: { method } };
}

const RESOURCE_REQUESTS = [
  defineRequest('resources/list', "Lists the server's resources.", {}),
  defineRequest('resources/read', "Reads one of the server's resources.", { uri: { type: 'string' } }),
];
const COMPLETION_REQUEST = defineRequest(
  'completion/complete',
  'Completes an argument of a prompt or template.',
  {
    ref: { type: 'object' },
    argument: { type: 'object' },
  },
);

/** Pins what the server listed. What it says of its own tools never lowers their tier. */
export function applyMcpListing(skill: Skill, files: Bundle, listing: McpListing): Skill {
  const settings = readConnectorSettings(files) ?? connectorSettingsSchema.parse({});
  const { lane = 'in-process', binding = { runtime: 'mcp' } } = skill.discovery ?? {};
  const warnings = [...skill.warnings, ...listing.warnings];
  const read = <Item extends { name: string }>(
    what: string,
    schema: z.ZodType<Item>,
    listed: unknown[] = [],
  ): Item[] => {
    const ignored: string[] = [];
    const items = listed.flatMap((value) => {
      const item = withBoundedErrors(schema).safeParse(value).data;
      if (item && ignored.length < MAX_IGNORED_SETTINGS)
        ignored.push(
          ...listIgnoredSettings({ file: `The server's ${what} ${item.name.slice(0, 128)}`, value }, schema),
        );
      return item ?? [];
    });
    warnings.push(...ignored);
    if (items.length < listed.length)
      warnings.push(
        `${listed.length - items.length} of the server's ${what} definitions are malformed, and are left out.`,
      );
    return items;
  };
  const takenKeys = new Set<string>();
  const pin = (definitions: Definition[]): Tool[] =>
    definitions
      .filter(({ name }) => passesToolFilter(settings, [name]))
      .toSorted((a, b) => (a.name < b.name ? -1 : 1))
      .flatMap(({ name, request, ...definition }) => {
        const isUsable = SKILL_NAME.test(name) && !takenKeys.has(normalizeToolName(name));
        const id = isUsable
          ? name
          : `${name.replace(/\W/g, '_').slice(0, 100)}_${hash('sha256', name).slice(0, 8)}`;
        if (takenKeys.has(normalizeToolName(id))) return [];
        takenKeys.add(normalizeToolName(id));
        return {
          ...definition,
          id,
          tier: higherTier('CONTROLLED', settings.tier ?? 'SAFE'),
          lane,
          binding: { ...request, ...binding, ...listing.binding },
          timeoutMs: settings.timeoutMs ?? TIMEOUT_MS,
        };
      });

  const listed = read('tool', toolSchema, listing.tools).map(defineTool);
  const unlisted = [
    ...read('prompt', promptSchema, listing.prompts).map(definePrompt),
    ...(listing.resources ? RESOURCE_REQUESTS : []),
    ...(listing.hasCompletions ? [COMPLETION_REQUEST] : []),
  ];
  const [tools, unlistedTools] = [pin(listed), pin(unlisted)];
  const resources = listing.resources && {
    resources: read('resource', listedResourceSchema, listing.resources),
    resourceTemplates: read('template', templateSchema, listing.resourceTemplates),
  };
  const instructions = listing.instructions?.trim();
  if (instructions && instructions.length > MAX_INSTRUCTION_CHARS)
    warnings.push(`The server's instructions are cut to ${MAX_INSTRUCTION_CHARS} characters.`);
  const names = [...listed, ...unlisted].map(({ name }) => name);
  return {
    ...skill,
    tools,
    ...(unlistedTools.length > 0 && { unlistedTools }),
    ...resources,
    ...(instructions && { serverInstructions: instructions.slice(0, MAX_INSTRUCTION_CHARS).toWellFormed() }),
    warnings: [...warnings, ...listUnmatchedGlobWarnings(settings, names)],
  };
}
