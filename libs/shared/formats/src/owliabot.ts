import { posix } from 'node:path';
import { z } from 'zod';
import {
  requireShortPath,
  isJsonObject,
  jsonObjectSchema,
  secretNameSchema,
  type Bundle,
  type JavaScriptBinding,
  type Skill,
  type Tool,
} from '#shared/contracts';
import { codeFiles } from './reading/code.js';
import {
  lenientObject,
  nameSchema,
  numberSchema,
  readJson,
  validateDocument,
  versionSchema,
} from './reading/documents.js';
import { badFile, findFile, findHosts, decodeText } from './reading/files.js';
import { listIgnoredSettings } from './reading/ignored-settings.js';

const LEVELS = {
  read: { tier: 'CONTROLLED', readOnly: true },
  write: { tier: 'CONTROLLED', asks: 'default' },
  sign: { tier: 'PRIVILEGED', asks: 'always' },
} satisfies Record<string, Partial<Tool>>;

const packageSchema = lenientObject({
  name: z
    .string()
    .transform((name) => name.replace(/^@[^/]+\//, ''))
    .pipe(nameSchema),
  version: versionSchema.default('1.0.0'),
  description: z.string().default(''),
  main: z.string().default('index.js'),
  keywords: z.array(z.string()).catch([]),
  owliabot: lenientObject({
    requires: lenientObject({ env: z.array(secretNameSchema).default([]) }).default({ env: [] }),
    tools: z
      .array(
        lenientObject({
          name: nameSchema,
          description: z.string(),
          parameters: jsonObjectSchema.default({ type: 'object', properties: {} }),
          security: lenientObject({
            level: z
              .string()
              .toLowerCase()
              .pipe(z.enum(['read', 'write', 'sign'])),
            confirmRequired: z.unknown().optional(),
            maxValue: z.unknown().optional(),
          }),
          timeout: numberSchema.pipe(z.number().positive()).optional(),
        }),
      )
      .min(1),
  }),
});

export function loadOwliaBot(files: Bundle): Skill | undefined {
  const file = findFile(files, 'package.json');
  if (!file || !decodeText(file.content).includes('"owliabot"')) return undefined;
  const document = readJson(file);
  if (!isJsonObject(document.value) || !('owliabot' in document.value)) return undefined;
  const { name, version, description, main, keywords, owliabot } = validateDocument(document, packageSchema);
  const entry = findFile(files, posix.normalize(requireShortPath(main)))?.path;
  if (!entry) throw badFile(file.path, `its main file, ${main}, is missing.`, document.findLine(['main']));
  const code = codeFiles(files);
  const callsTools = code.some(({ content }) => /\bcall(Tool|Signer)\b/.test(decodeText(content)));
  const binding: JavaScriptBinding = { runtime: 'javascript', entry, ...(callsTools && { callsTools }) };
  const hosts = findHosts(code);
  return {
    name,
    version,
    format: 'owliabot',
    description,
    tools: owliabot.tools.map((tool) => ({
      id: tool.name,
      description: tool.description,
      inputSchema: tool.parameters,
      ...LEVELS[tool.security.level],
      lane: 'sandbox',
      binding,
      timeoutMs: tool.timeout,
    })),
    secrets: owliabot.requires.env.map((secret) => ({ name: secret, hosts })),
    categories: keywords,
    discovery: { lane: 'sandbox', binding },
    warnings: [
      ...listIgnoredSettings(document, packageSchema),
      ...owliabot.tools
        .filter(
          ({ security: { level, confirmRequired, maxValue } }) =>
            (level === 'read' && confirmRequired === true) || maxValue !== undefined,
        )
        .map(
          (tool) =>
            `${tool.name}: of its security only level counts. Use a policy rule in place of confirmRequired or maxValue.`,
        ),
    ],
  };
}
