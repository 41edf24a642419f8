import {
  isJsonObject,
  secretNameSchema,
  type Bundle,
  type InstructionsBinding,
  type JsonObject,
  type ScriptBinding,
  type Skill,
  type Tool,
} from '#shared/contracts';
import { nameFromTitle } from './openapi/names.js';
import { codeFiles } from './reading/code.js';
import { hasDependencies } from './reading/dependencies.js';
import { readYaml } from './reading/documents.js';
import { secretsReadBy } from './reading/environment.js';
import { badFile, findFile, hostsIn, nameFrom, type File } from './reading/files.js';
import { listField, readSkillPage, textField } from './reading/markdown.js';

const MAX_DESCRIPTION_CHARS = 1024;
const MAX_INSTRUCTION_CHARS = 100_000;

const asObject = (value: unknown): JsonObject => (isJsonObject(value) ? value : {});

/** OpenClaw's own block, under any of the names that the project has had. */
function readOpenClawMetadata(metadata: unknown): JsonObject {
  try {
    const all = asObject(typeof metadata === 'string' ? readYaml('metadata', metadata).value : metadata);
    return asObject(all.openclaw ?? all.clawdbot ?? all.clawdis ?? all.moltbot);
  } catch {
    return {};
  }
}

function readTool(description: string, entry: string): Tool {
  const binding: InstructionsBinding = { runtime: 'instructions', entry };
  return {
    id: 'read',
    description: `${description}\n\nCall this first, with no arguments, to get the skill's instructions.`,
    inputSchema: {
      type: 'object',
      properties: {
        path: { type: 'string', description: 'Another file of the skill that the instructions name.' },
      },
    },
    tier: 'MONITORED',
    lane: 'in-process',
    binding,
    readOnly: true,
    maxOutputChars: MAX_INSTRUCTION_CHARS,
  };
}

function runTool(name: string, scripts: File[]): Tool {
  const binding: ScriptBinding = { runtime: 'script' };
  return {
    id: 'run',
    description: `Runs a script of the skill ${name} in the workspace, as its instructions direct.`,
    inputSchema: {
      type: 'object',
      properties: {
        script: { type: 'string', enum: scripts.map(({ path }) => path) },
        args: {
          type: 'array',
          items: { type: 'string' },
          description: 'Its arguments. No shell reads them.',
        },
        stdin: { type: 'string' },
      },
      required: ['script'],
    },
    tier: 'RESTRICTED',
    lane: 'sandbox',
    binding,
    timeoutMs: 60_000,
  };
}

/** Agent Skills and OpenClaw folders. Much real content breaks the specification, so a fault is a warning. */
export function loadAgentSkill(files: Bundle, folder?: string): Skill | undefined {
  const file = findFile(files, 'SKILL.md');
  if (!file) return undefined;
  const { fields, body, warnings } = readSkillPage(file);
  const lines = body.split('\n').filter((line) => line.trim());
  const title = lines
    .find((line) => line.startsWith('#'))
    ?.replace(/^#+/, '')
    .trim();

  const written = textField(fields.name);
  const name = nameFrom(written) ?? nameFrom(folder) ?? nameFrom(title) ?? nameFromTitle(written ?? title);
  if (!name) throw badFile(file.path, 'has no name. Give one in its frontmatter.', 1);
  if (written && written !== name) warnings.push(`${file.path}: the name "${written}" became ${name}.`);
  const summary =
    textField(fields.description) ?? lines.find((line) => !line.startsWith('#')) ?? title ?? name;
  const description = summary.slice(0, MAX_DESCRIPTION_CHARS);

  const openClaw = readOpenClawMetadata(fields.metadata);
  const requires = asObject(openClaw.requires);
  const programs = [...listField(requires.bins), ...listField(requires.anyBins)];
  if (programs.length > 0) warnings.push(`It expects these programs in the sandbox: ${programs.join(', ')}.`);

  const scripts = codeFiles(files);
  const scriptHosts = hostsIn(scripts);
  const hosts = scriptHosts.length > 0 ? scriptHosts : hostsIn([file]);
  const needed = listField(requires.env);
  const declared = [...needed, ...listField(openClaw.primaryEnv)]
    .filter((secret) => secretNameSchema.safeParse(secret).success)
    .map((secret) => ({ name: secret, hosts, optional: !needed.includes(secret) }));
  const read = secretsReadBy(scripts, hosts).filter(
    (secret) => !declared.some((own) => own.name === secret.name),
  );
  return {
    name,
    version: textField(fields.version) ?? textField(asObject(fields.metadata).version) ?? '1.0.0',
    format: 'agent-skill',
    description,
    tools: [readTool(description, file.path), ...(scripts.length > 0 ? [runTool(name, scripts)] : [])],
    secrets: [...declared, ...read],
    brand: { name: written ?? name, icon: textField(openClaw.emoji) },
    categories: listField(fields.tags),
    triggerPhrases: listField(fields.triggers),
    // Scripts are not loaded at install, so a sandbox is needed only for dependencies.
    discovery:
      scripts.length > 0 && hasDependencies(files)
        ? { lane: 'sandbox', binding: { runtime: 'script' } }
        : undefined,
    warnings,
  };
}
