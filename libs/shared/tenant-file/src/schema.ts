import { z } from 'zod';
import {
  AUDIT_ENTRY_EVENT,
  connectorSettingsSchema,
  httpUrlSchema,
  labelSchema,
  newKeySchema,
  newModelSchema,
  newSecretSchema,
  newWebhookSchema,
  policySchema,
  secretNameSchema,
  skillFilesSchema,
  ssoSettingsSchema,
  stdioServerSchema,
  type JsonObject,
} from '#shared/contracts';

const NO_VALUES = 'must be { env: NAME }, since a secret value does not belong in this file';

const variableSchema = z.strictObject(
  {
    env: z
      .string()
      .regex(/^[A-Za-z_]\w*$/, 'must be the name of an environment variable')
      .describe('The environment variable that holds the value.'),
  },
  { error: ({ code, input }) => (code === 'invalid_type' && input !== undefined ? NO_VALUES : undefined) },
);
export type Variable = z.infer<typeof variableSchema>;

const installFields = {
  path: z.string().min(1).optional().describe('Its folder, archive or single file, relative to this file.'),
  files: skillFilesSchema.shape.files.optional(),
  confined: z.boolean().optional().describe('Limits it to the hosts and secrets that its files name.'),
  enabled: z.boolean().optional().describe('Default: true.'),
  repeatable: z.boolean().optional().describe('Lets its calls start again after a lost worker.'),
};

/** Each source of a skill, with the fields that it takes beside `name`. */
type Sources = Record<string, string[]>;

const SWITCHES = ['enabled', 'repeatable'];
const FILE_SOURCES: Sources = { path: ['confined', ...SWITCHES], files: ['confined', ...SWITCHES] };
const SKILL_SOURCES: Sources = {
  ...FILE_SOURCES,
  marketplace: ['publisher', ...SWITCHES],
  shared: ['schedules'],
};
const SETTINGS = [...Object.keys(connectorSettingsSchema.shape), 'confined', ...SWITCHES];
const CONNECTOR_SOURCES: Sources = { ...FILE_SOURCES, mcp: SETTINGS, openapi: SETTINGS };

function checkSource(sources: Sources): (entry: JsonObject, context: z.RefinementCtx) => void {
  return (entry, context) => {
    const [source, another] = Object.keys(sources).filter((name) => name in entry);
    if (!source || another) {
      context.addIssue(`needs exactly one of ${Object.keys(sources).join(', ')}`);
      return;
    }
    if (!entry.name && !(source in FILE_SOURCES)) context.addIssue('needs a name');
    for (const field of Object.keys(entry)) {
      if (![source, 'name', ...(sources[source] ?? [])].includes(field))
        context.addIssue({ code: 'custom', path: [field], message: `does not go with ${source}` });
    }
  };
}

const skillSchema = z
  .strictObject({
    name: labelSchema.optional().describe('With `path` or `files`, it must be the name that the files give.'),
    ...installFields,
    marketplace: z
      .string({ error: 'must be a version as text, such as 1.2.0 or "1.2"' })
      .min(1)
      .optional()
      .describe('The version to install from the marketplace.'),
    publisher: labelSchema.optional().describe('Who must have signed that version.'),
    shared: z.literal(true).optional().describe("It is the operator's skill."),
    schedules: z.boolean().optional().describe("Runs a shared skill's crons for this tenant."),
  })
  .superRefine(checkSource(SKILL_SOURCES));

/** The file's schema, which replaces each `{ env: NAME }` with what `readVariable` gives. */
// eslint-disable-next-line @typescript-eslint/explicit-module-boundary-types -- the file's types are inferred from it
export function createFileSchema(readVariable: (name: string) => string | undefined) {
  const resolve = (given: string | Variable, context: z.RefinementCtx): string => {
    if (typeof given === 'string') return given;
    const value = readVariable(given.env);
    if (value) return value;
    context.addIssue(`the variable ${given.env} is ${value === undefined ? 'not set' : 'empty'}`);
    return z.NEVER;
  };
  const secret = variableSchema.transform(resolve);
  const text = z.union([z.string(), variableSchema], 'must be text or { env: NAME }').transform(resolve);
  const texts = z.record(z.string(), text);

  const connectorSchema = connectorSettingsSchema
    .extend({
      ...installFields,
      exclude: connectorSettingsSchema.shape.include,
      openapi: z.string().min(1).optional().describe('Its OpenAPI document, relative to this file.'),
      documentUrl: text.pipe(httpUrlSchema).optional(),
      baseUrl: text.pipe(httpUrlSchema).optional(),
      headers: texts.optional(),
      mcp: z
        .strictObject({
          url: text.pipe(httpUrlSchema),
          command: text,
          args: z.array(text),
          env: texts,
          secrets: stdioServerSchema.shape.secrets.unwrap(),
        })
        .partial()
        .refine(
          ({ url, ...stdio }) => (url ? Object.keys(stdio).length === 0 : stdio.command),
          'needs either a url alone, or a command',
        )
        .optional(),
    })
    .superRefine(checkSource(CONNECTOR_SOURCES));

  const { shape: webhook } = newWebhookSchema;
  const webhookSchema = newWebhookSchema
    .extend({
      url: text.pipe(webhook.url),
      headers: z.record(z.string(), secret).pipe(webhook.headers.unwrap()).optional(),
      secret: secret
        .pipe(webhook.secret.unwrap())
        .optional()
        .describe('The signing secret. Default: a new one.'),
    })
    .refine(({ fromSeq, types }) => !fromSeq || types.includes(AUDIT_ENTRY_EVENT), {
      path: ['fromSeq'],
      error: `needs the type ${AUDIT_ENTRY_EVENT}`,
    });

  return z
    .strictObject({
      policy: policySchema,
      skills: z.array(skillSchema),
      connectors: z.array(connectorSchema),
      keys: z.array(newKeySchema),
      webhooks: z.array(webhookSchema),
      sso: ssoSettingsSchema.extend({ clientSecret: secret.pipe(z.string().max(4000)).optional() }),
      model: newModelSchema.extend({
        baseUrl: text.pipe(newModelSchema.shape.baseUrl.unwrap()).optional(),
        apiKey: secret.pipe(newModelSchema.shape.apiKey.unwrap()).optional(),
      }),
      secrets: z.array(
        newSecretSchema.extend({ name: secretNameSchema, value: secret.pipe(newSecretSchema.shape.value) }),
      ),
    })
    .partial();
}

type FileSchema = ReturnType<typeof createFileSchema>;

/** As it is written. */
export type WrittenFile = z.input<FileSchema>;
export type Written<Section extends keyof WrittenFile> = NonNullable<WrittenFile[Section]>;

/** With its defaults, and the values of its variables. */
export type TenantFile = z.output<FileSchema>;
export type Wanted<Section extends keyof TenantFile> = NonNullable<TenantFile[Section]>;

/** The JSON Schema, for editors. */
export function describeTenantFile(): JsonObject {
  const schema = createFileSchema(() => undefined).meta({
    title: 'Skillyard tenant file',
    description: 'What `skillyard export` writes, and `skillyard plan` and `skillyard apply` read.',
  });
  return z.toJSONSchema(schema, { io: 'input', target: 'draft-7' });
}
