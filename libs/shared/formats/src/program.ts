import { z } from 'zod';
import {
  jsonObjectSchema,
  PROGRAM_TOOL_FIELDS,
  type Bundle,
  type ProgramBinding,
  type Skill,
} from '#shared/contracts';
import { nameSchema, readJson, validateDocument, versionSchema } from './reading/documents.js';
import { decodeText, findFile } from './reading/files.js';
import { listIgnoredSettings } from './reading/ignored-settings.js';

export const PROGRAM_FILES = { manifest: 'program.json', code: 'program.ts' };

const manifestSchema = z.object({
  name: nameSchema,
  version: versionSchema.default('1.0.0'),
  description: z.string(),
  inputSchema: jsonObjectSchema.default({ type: 'object', properties: {} }),
});

export function loadProgram(files: Bundle): Skill | undefined {
  const [manifest, code] = [findFile(files, PROGRAM_FILES.manifest), findFile(files, PROGRAM_FILES.code)];
  if (!manifest || !code) return undefined;
  const document = readJson(manifest);
  const { name, version, description, inputSchema } = validateDocument(document, manifestSchema);
  const binding: ProgramBinding = { runtime: 'program', code: decodeText(code.content) };
  const tools = [{ id: name, description, inputSchema, ...PROGRAM_TOOL_FIELDS, binding }];
  const warnings = listIgnoredSettings(document, manifestSchema);
  return { name, version, format: 'program', description, tools, secrets: [], warnings };
}
