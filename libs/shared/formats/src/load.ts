import { measureMemory, Problem, isLargerThan, MIB, type Bundle, type Skill } from '#shared/contracts';
import { loadAgentSkill } from './agent-skills.js';
import { unwrap, type Source } from './bundles/bundle.js';
import { readTcp } from './connector-settings.js';
import { credentialWarnings } from './credential-detection.js';
import { loadFeralManifest } from './feral/manifest.js';
import { loadFliiq } from './fliiq.js';
import { loadMcpServer } from './mcp/load.js';
import { loadOpenApi } from './openapi/load.js';
import { loadOwliaBot } from './owliabot.js';
import { loadProgram } from './program.js';
import { loadPythonClasses } from './python-classes.js';
import { loadSequence, withFlowTools } from './sequence.js';
import { warnAboutUnsearched } from './reading/code.js';
import { readJson } from './reading/documents.js';
import { filterFiles, MAX_HOSTS } from './reading/files.js';

/** Returns undefined for a bundle of another format, and throws for a broken bundle of the loader's format. */
type Loader = (files: Bundle, folder?: string, installedName?: string) => Skill | undefined;

/** The first that knows the bundle wins, since several formats also carry a SKILL.md. */
const LOADERS: Loader[] = [
  loadSequence,
  loadMcpServer,
  loadOpenApi,
  loadFliiq,
  loadOwliaBot,
  loadFeralManifest,
  loadPythonClasses,
  loadAgentSkill,
  loadProgram,
];

const MAX_SKILL_MIB = 32;
const MAX_PARSED_MIB = 128;

/** Small files can describe a large skill, since each tool may repeat a description or a schema. */
export function assertSkillFits(skill: Skill): void {
  if (isLargerThan(skill, MAX_SKILL_MIB * MIB))
    throw new Problem(
      'too_large',
      `The skill's tools, with their descriptions and schemas, are over the limit of ${MAX_SKILL_MIB} MiB. Shorten them, or split the skill.`,
    );
  if (measureMemory(skill) > MAX_PARSED_MIB * MIB)
    throw new Problem(
      'too_large',
      `The skill's schemas hold so many values that they take over ${MAX_PARSED_MIB} MiB of memory. Shorten them, or split the skill.`,
    );
}

function limitSecretHosts(skill: Skill): Skill {
  const warnings = skill.secrets
    .filter(({ hosts }) => hosts.length > MAX_HOSTS)
    .map(
      ({ name }) =>
        `The secret ${name} names over ${MAX_HOSTS} hosts, and only the first ${MAX_HOSTS} count.`,
    );
  const secrets = skill.secrets.map((secret) => ({ ...secret, hosts: secret.hosts.slice(0, MAX_HOSTS) }));
  return { ...skill, secrets, warnings: [...skill.warnings, ...warnings] };
}

/** Reads a bundle as it was uploaded. It runs none of the skill's code. `installedName` is a name that it must keep. */
export function loadSkill(bundle: Bundle, installedName?: string): Source & { skill: Skill } {
  const source = unwrap(bundle);
  for (const load of LOADERS) {
    const skill = load(source.files, source.folder, installedName);
    if (!skill) continue;
    const warnings = [
      ...skill.warnings,
      ...warnAboutUnsearched(source.files),
      ...credentialWarnings(skill, source.files),
    ];
    const whole = limitSecretHosts(withFlowTools({ ...skill, ...readTcp(skill, source.files), warnings }));
    assertSkillFits(whole);
    return { ...source, skill: whole };
  }
  // A manifest may be too broken to be recognised, and then that is the cause to name.
  for (const file of filterFiles(source.files, /^[^/]+\.json$/i)) readJson(file);
  const seen = [...source.files.keys()].slice(0, 5).join(', ') || 'no files';
  throw new Problem(
    'invalid_skill',
    `This is not a skill (found: ${seen}). A skill has a FERAL manifest or plugin, an OwliaBot package.json, a WASP skill.py, a fliiq.yaml, a SKILL.md, an OpenAPI document or a connector.json at its top.`,
  );
}
