import { z } from 'zod';
import {
  jsonObjectSchema,
  secretNameSchema,
  type Bundle,
  type PythonBinding,
  type Skill,
} from '#shared/contracts';
import { nameFromTitle } from './openapi/names.js';
import { codeFiles } from './reading/code.js';
import { lenientObject, readText, readYaml, validateDocument } from './reading/documents.js';
import { badFile, findFile, findHosts, toSkillName, type File } from './reading/files.js';
import { listIgnoredSettings } from './reading/ignored-settings.js';
import { readSkillPage, textField } from './reading/markdown.js';

const settingsSchema = lenientObject({
  input_schema: jsonObjectSchema.refine(
    ({ type = 'object' }) => typeof type === 'string' && type.trim().toLowerCase() === 'object',
    'must have type: object',
  ),
  output_schema: jsonObjectSchema.optional(),
  credentials: z.array(secretNameSchema).default([]),
});

function requireFile(files: Bundle, path: string): File {
  const file = findFile(files, path);
  if (!file) throw badFile(path, 'is missing. A Fliiq skill has SKILL.md, fliiq.yaml and main.py.');
  return file;
}

export function loadFliiq(files: Bundle, folder?: string): Skill | undefined {
  const file = findFile(files, 'fliiq.yaml') ?? findFile(files, 'fliiq.yml');
  if (!file) return undefined;
  const document = readYaml(file.path, readText(file));
  const settings = validateDocument(document, settingsSchema);
  const page = requireFile(files, 'SKILL.md');
  const { fields, body, warnings } = readSkillPage(page);
  const name = toSkillName(textField(fields.name)) ?? toSkillName(folder) ?? nameFromTitle(fields.name);
  if (!name) throw badFile(page.path, 'has no name. Give one in its frontmatter.', 1);
  const description = textField(fields.description) ?? name;
  const binding: PythonBinding = {
    runtime: 'python',
    framework: 'fliiq',
    entries: [requireFile(files, 'main.py').path],
  };
  const hosts = findHosts(codeFiles(files));
  return {
    name,
    version: textField(fields.version) ?? '1.0.0',
    format: 'fliiq',
    description,
    tools: [
      {
        id: name,
        // Every provider shows a model the description, and none has another place for instructions.
        description: `${description}\n\n${body}`.trim(),
        inputSchema: { type: 'object', ...settings.input_schema },
        outputSchema: settings.output_schema,
        tier: 'CONTROLLED',
        lane: 'sandbox',
        binding,
      },
    ],
    secrets: settings.credentials.map((secret) => ({ name: secret, hosts })),
    discovery: { lane: 'sandbox', binding },
    warnings: [...listIgnoredSettings(document, settingsSchema), ...warnings],
  };
}
