import type { Bundle, PythonBinding, Skill } from '#shared/contracts';
import { codeFiles } from './reading/code.js';
import { secretsReadBy } from './reading/environment.js';
import { findFile, findHosts, decodeText, type File } from './reading/files.js';

/** The files that look as if they subclass one of the named classes. Importing them settles it. */
export function filesSubclassing(files: Bundle, ...bases: string[]): File[] {
  const names = `\\b(${bases.join('|')})\\b`;
  const subclass = new RegExp(
    `^[ \\t]*class \\w+ ?\\([^()]{0,200}?${names}|import .{0,200}${names} as `,
    'm',
  );
  return codeFiles(files).filter(
    ({ path, content }) => /\.py$/i.test(path) && subclass.test(decodeText(content)),
  );
}

/** FERAL plugins and WASP skills. They state their names and tools in code, so a sandbox has to find them. */
export function loadPythonClasses(files: Bundle): Skill | undefined {
  const plugins = filesSubclassing(files, 'FeralPlugin');
  const wasp = filesSubclassing(files, 'SkillBase');
  const entries = plugins.length > 0 ? plugins : wasp;
  // The scripts of an instruction skill may well have classes of these names.
  if (entries.every(({ path }) => path.startsWith('scripts/'))) return undefined;
  const framework = plugins.length > 0 ? 'feral' : 'wasp';
  const main = framework === 'wasp' && findFile(files, 'skill.py');
  const binding: PythonBinding = {
    runtime: 'python',
    framework,
    entries: (main ? [main] : entries).map(({ path }) => path),
  };
  const code = codeFiles(files);
  return {
    name: '',
    version: '1.0.0',
    format: framework === 'feral' ? 'feral-python' : 'wasp',
    description: '',
    tools: [],
    secrets: secretsReadBy(code, findHosts(code)),
    discovery: { lane: 'sandbox', binding },
    warnings: [],
  };
}
