import { posix } from 'node:path';
import { requireShortPath, type Bundle, type DeclaredSecret, type Skill } from '#shared/contracts';
import { filesSubclassing } from '../python-classes.js';
import { codeFiles } from '../reading/code.js';
import { readJson, validateDocument } from '../reading/documents.js';
import { isNonSecretVariableName, secretsReadBy } from '../reading/environment.js';
import {
  badFile,
  filterFiles,
  findFile,
  findHosts,
  parseHosts,
  toSkillName,
  decodeText,
  type File,
} from '../reading/files.js';
import { listIgnoredSettings, MAX_IGNORED_SETTINGS } from '../reading/ignored-settings.js';
import { readAuth, toTool, type Implementation } from './endpoints.js';
import { manifestSchema, type Manifest } from './manifest-schema.js';
import { listDroppedValues } from './params.js';

function findManifest(files: Bundle): File | undefined {
  // Beside a SKILL.md, JSON that lists endpoints may be the skill's data.
  const sign = findFile(files, 'SKILL.md') ? /"skill_id"\s*:/ : /"(skill_id|endpoints)"\s*:/;
  const found = filterFiles(files, /^[^/]+\.json$/i).filter(({ content }) => sign.test(decodeText(content)));
  const named = found.find(({ path }) => path.toLowerCase() === 'manifest.json');
  if (!named && found[1]) throw badFile(found[1].path, 'is a second manifest. Install one skill at a time.');
  return named ?? found[0] ?? (findFile(files, 'SKILL.md') ? undefined : findFile(files, 'manifest.json'));
}

function findWasmModule(files: Bundle, manifest: Manifest, manifestPath: string): string | undefined {
  const named =
    manifest.wasm_path ?? manifest.endpoints.find(({ url }) => url.startsWith('wasm://'))?.url.slice(7);
  const modules = filterFiles(files, /\.wasm$/i).map(({ path }) => path);
  if (named === undefined && manifest.runtime !== 'wasm') return modules.find((path) => !path.includes('/'));
  // The templates build into a folder that their manifest does not mention.
  const module =
    named === undefined
      ? modules[0]
      : (findFile(files, posix.normalize(requireShortPath(named)))?.path ??
        modules.find((path) => posix.basename(path) === posix.basename(named)));
  if (!module) throw badFile(manifestPath, `its module, ${named ?? '*.wasm'}, is missing. Build it first.`);
  return module;
}

function findImplementation(
  files: Bundle,
  manifest: Manifest,
  manifestPath: string,
): Implementation | undefined {
  const impl = findFile(files, 'impl.py');
  const python = impl ? [impl] : filesSubclassing(files, 'BaseSkill', 'FeralPlugin');
  if (python.length > 0)
    return { runtime: 'python', framework: 'feral', entries: python.map(({ path }) => path) };
  const entry = findWasmModule(files, manifest, manifestPath);
  return entry ? { runtime: 'wasm', entry } : undefined;
}

function findSecrets(
  files: Bundle,
  manifest: Manifest,
  name: string,
  code?: Implementation,
): DeclaredSecret[] {
  const { auth, endpoints } = manifest;
  const sources = code?.runtime === 'python' ? codeFiles(files) : [];
  const urls = [...endpoints.map(({ url }) => url), auth.token_url ?? ''];
  const hosts = [...new Set([...parseHosts(urls), ...findHosts(sources)])];
  const others = secretsReadBy(sources, hosts);
  const readsVault = sources.some(({ content }) =>
    /get_api_key|vault(\[|\.get)|FERAL_KEY_/.test(decodeText(content)),
  );
  if (code?.runtime === 'wasm' || (auth.type === 'none' && !readsVault)) return others;
  // Code may take its key from a variable of its own instead.
  return [
    {
      name,
      hosts,
      optional: auth.type === 'none' || others.some((other) => !isNonSecretVariableName(other.name)),
    },
    ...others,
  ];
}

function listIgnoredPartWarnings({ triggers, flows, crons, endpoints }: Manifest): string[] {
  const dropped = endpoints.flatMap(({ id, params }) =>
    params.flatMap((param) => listDroppedValues(id, param)),
  );
  const withParams = flows.filter(({ steps }) => steps.some(({ params }) => params !== undefined));
  const repeated = [...Map.groupBy(crons, ({ id }) => id)].filter(([, { length }]) => length > 1);
  const branching = flows.filter(({ steps }) =>
    steps.some((step) => [step.condition, step.then_endpoint_id].some(Boolean)),
  );
  return [
    ...dropped.slice(0, MAX_IGNORED_SETTINGS),
    ...withParams.map(
      ({ id }) => `The flow ${id} gives each step the caller's arguments: params is ignored, as in FERAL.`,
    ),
    ...(triggers.length > 0 ? ["Its triggers are ignored: they watch the sensors of FERAL's own host."] : []),
    ...repeated.map(([id]) => `Several crons have the id ${id}, and only the last of them runs.`),
    ...branching.map(
      ({ id }) =>
        `The flow ${id} runs every step in order: condition and then_endpoint_id are ignored, as in FERAL.`,
    ),
  ];
}

export function loadFeralManifest(files: Bundle, folder?: string): Skill | undefined {
  const file = findManifest(files);
  if (!file) return undefined;
  const document = readJson(file);
  const manifest = validateDocument(document, manifestSchema);
  const stem = posix.parse(file.path).name;
  const name = manifest.skill_id ?? toSkillName(stem.toLowerCase() === 'manifest' ? folder : stem);
  if (!name) throw badFile(file.path, 'skill_id: is required.', 1);
  const code = findImplementation(files, manifest, file.path);
  const { brand, max_calls_per_hour: perHour = 0 } = manifest;
  return {
    name,
    version: manifest.version,
    format: code ? `feral-${code.runtime}` : 'feral',
    description: manifest.description,
    tools: manifest.endpoints.map((endpoint) => toTool(endpoint, manifest, readAuth(manifest, name), code)),
    secrets: findSecrets(files, manifest, name, code),
    perHour: perHour > 0 ? perHour : undefined,
    brand: brand && { name: brand.name ?? name, icon: brand.icon, color: brand.primary_color ?? brand.color },
    categories: manifest.categories,
    triggerPhrases: manifest.trigger_phrases,
    permissions: manifest.permissions,
    flows: manifest.flows.map(({ id, description, steps }) => ({
      id,
      description,
      steps: steps.map(({ endpoint_id: tool }) => ({ tool })),
    })),
    crons: manifest.crons.map(({ id, schedule, endpoint_id: tool, flow_id: flow }) => ({
      id,
      schedule,
      tool,
      flow,
    })),
    discovery: code && { lane: 'sandbox', binding: code },
    warnings: [...listIgnoredSettings(document, manifestSchema), ...listIgnoredPartWarnings(manifest)],
  };
}
