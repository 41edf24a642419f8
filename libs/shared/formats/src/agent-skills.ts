import { z } from 'zod';
import {
  asObject,
  secretNameSchema,
  type Bundle,
  type DeclaredSecret,
  type Discovery,
  type InstructionsBinding,
  type JsonObject,
  type ScriptBinding,
  type ScriptNeeds,
  type Skill,
  type Tool,
} from '#shared/contracts';
import { nameFromTitle } from './openapi/names.js';
import { codeFiles } from './reading/code.js';
import { findCommands } from './reading/commands.js';
import { hasDependencies } from './reading/dependencies.js';
import { readYaml } from './reading/documents.js';
import { findVariablesInText, secretsReadBy } from './reading/environment.js';
import {
  badFile,
  decodeText,
  findFile,
  findHosts,
  MAX_HOSTS,
  toSkillName,
  type File,
} from './reading/files.js';
import { listIgnoredSettings } from './reading/ignored-settings.js';
import { listField, readSkillPage, textField } from './reading/markdown.js';
import { findNeeds, warnAboutNpmPackages, warnAboutPrograms } from './reading/prerequisites.js';

const MAX_DESCRIPTION_CHARS = 1024;
const MAX_INSTRUCTION_CHARS = 100_000;
const MAX_SEARCHED_SECRETS = 100;

const anything = z.unknown();
/** The keys whose misspelling is warned of. */
const frontmatterKeys = z.object({ name: anything, description: anything, metadata: anything });
const openClawKeys = z.object({
  primaryEnv: anything,
  requires: z.object({ env: anything, bins: anything, anyBins: anything }),
});

/** OpenClaw's own block, under any of the names that the project has had. */
function readOpenClawMetadata(metadata: unknown, warnings: string[]): JsonObject {
  try {
    const all = asObject(typeof metadata === 'string' ? readYaml('metadata', metadata).value : metadata);
    return asObject(all.openclaw ?? all.clawdbot ?? all.clawdis ?? all.moltbot);
  } catch {
    warnings.push('SKILL.md, metadata: is not YAML or JSON, so it has no effect.');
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
  const command = {
    type: 'string',
    description:
      "A Bash command line, with the skill's secrets as variables. It starts in the skill's folder, so give the user's files as /data/NAME.",
  };
  const script = {
    type: 'string',
    enum: scripts.map(({ path }) => path),
    description: 'It starts in /data.',
  };
  const args = {
    type: 'array',
    items: { type: 'string' },
    description: "The script's arguments. No shell reads them.",
  };
  const stdin = { type: 'string', description: 'For a script only.' };
  const hasScripts = scripts.length > 0;
  return {
    id: 'run',
    description: `Runs ${hasScripts ? 'either a script or ' : ''}a command of the skill ${name}, as its instructions direct. The variables for its secrets are already set.`,
    inputSchema: hasScripts
      ? { type: 'object', properties: { script, args, command, stdin } }
      : { type: 'object', properties: { command }, required: ['command'] },
    tier: 'RESTRICTED',
    lane: 'sandbox',
    binding,
    timeoutMs: 60_000,
  };
}

/** Those that it declares, those that its scripts read, and those that its commands name. */
function findSecrets(
  openClaw: JsonObject,
  page: File,
  scripts: File[],
  commands: string[],
): DeclaredSecret[] {
  const scriptHosts = findHosts(scripts);
  const hosts = scriptHosts.length > 0 ? scriptHosts : findHosts([page]);
  const findCommandHosts = (name: string): string[] =>
    findHosts([{ ...page, content: Buffer.from(commands.filter((text) => text.includes(name)).join('\n')) }]);
  const needed = listField(asObject(openClaw.requires).env);
  const declared = [...needed, ...listField(openClaw.primaryEnv)]
    .filter((name) => secretNameSchema.safeParse(name).success)
    .map((name, index) => ({
      name,
      hosts:
        index < MAX_SEARCHED_SECRETS
          ? [...new Set([...hosts, ...findCommandHosts(name)])].slice(0, MAX_HOSTS)
          : hosts,
      optional: !needed.includes(name),
    }));
  const written = (commands.length > 0 ? findVariablesInText(decodeText(page.content)) : []).map((name) => {
    const own = findCommandHosts(name);
    return { name, hosts: own.length > 0 ? own : hosts, optional: true };
  });
  const inferred = [...Map.groupBy([...secretsReadBy(scripts, hosts), ...written], ({ name }) => name)];
  return [
    ...declared,
    ...inferred.flatMap(([name, [first]]) =>
      first && !declared.some((own) => own.name === name) ? first : [],
    ),
  ];
}

/** Scripts are not loaded at install. A sandbox installs dependencies, and is asked what else it lacks. */
function planDiscovery(files: Bundle, hasScripts: boolean, needs: ScriptNeeds): Discovery | undefined {
  const binding: ScriptBinding = { runtime: 'script', needs };
  const isListed = hasDependencies(files);
  if (isListed && hasScripts) return { lane: 'sandbox', binding };
  const hasNeeds = needs.programs.length + needs.modules.length + needs.inline.length > 0;
  return isListed || hasNeeds ? { lane: 'sandbox', binding, optional: true } : undefined;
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
  const name =
    toSkillName(written) ?? toSkillName(folder) ?? toSkillName(title) ?? nameFromTitle(written ?? title);
  if (!name) throw badFile(file.path, 'has no name. Give one in its frontmatter.', 1);
  if (written && written !== name) warnings.push(`${file.path}: the name "${written}" became ${name}.`);
  const summary =
    textField(fields.description) ?? lines.find((line) => !line.startsWith('#')) ?? title ?? name;
  const description = summary.slice(0, MAX_DESCRIPTION_CHARS);
  if (textField(fields.description) && description !== summary)
    warnings.push(`${file.path}: the description is cut to ${MAX_DESCRIPTION_CHARS} characters.`);

  const openClaw = readOpenClawMetadata(fields.metadata, warnings);
  const requires = asObject(openClaw.requires);
  warnings.push(
    ...listIgnoredSettings({ file: file.path, value: fields }, frontmatterKeys),
    ...listIgnoredSettings({ file: `${file.path}, metadata`, value: openClaw }, openClawKeys),
  );
  if (listField(requires.env).some((variable) => !secretNameSchema.safeParse(variable).success))
    warnings.push(`${file.path}, requires.env: an item that is not a variable's name is left out.`);
  const scripts = codeFiles(files);
  const commands = findCommands(body.slice(0, MAX_INSTRUCTION_CHARS));
  const programs = [...listField(requires.bins).map((program) => [program]), listField(requires.anyBins)];
  const needs = findNeeds(files, scripts, commands, programs);
  const secrets = findSecrets(openClaw, file, scripts, commands);
  const canRun = [scripts, commands, secrets, needs.programs].some((list) => list.length > 0);
  return {
    name,
    version: textField(fields.version) ?? textField(asObject(fields.metadata).version) ?? '1.0.0',
    format: 'agent-skill',
    description,
    tools: [readTool(description, file.path), ...(canRun ? [runTool(name, scripts)] : [])],
    secrets,
    brand: { name: written ?? name, icon: textField(openClaw.emoji) },
    categories: listField(fields.tags),
    triggerPhrases: listField(fields.triggers),
    discovery: canRun ? planDiscovery(files, scripts.length > 0, needs) : undefined,
    warnings: [...warnings, ...warnAboutPrograms(needs), ...warnAboutNpmPackages(files, scripts)],
  };
}
