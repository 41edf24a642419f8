import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { loadConfig, shippedPath } from '#platform/config';
import { SKILL_NAME } from '#shared/contracts';

/** The example that each format's template is copied from. */
export const TEMPLATES = {
  fliiq: 'slack_message',
  feral: 'github_issues',
  'feral-plugin': 'unit_converter',
  'feral-impl': 'todo_list',
  wasm: 'word_count',
  owliabot: 'reading-list',
  wasp: 'csv_summary',
  'agent-skill': 'release-notes',
} as const;

/** Copies a format's example into a new folder under that folder's name, and gives the files. */
export async function scaffold(format: keyof typeof TEMPLATES, folder: string): Promise<string[]> {
  const name = basename(resolve(folder));
  if (!SKILL_NAME.test(name))
    throw new Error(`"${name}" cannot name a skill: use letters, digits, "_", "." or "-".`);
  if ((await readdir(folder).catch(() => [])).length > 0) throw new Error(`${folder} is not empty.`);
  const { readSkillAt, decodeText, unwrap } = await import('#shared/formats');
  const example = TEMPLATES[format];
  const { files } = unwrap(await readSkillAt(shippedPath('examples/skills', example), loadConfig()));
  const sources = [...files].filter(([path]) => !/\.wasm$|^package-lock\.json$/.test(path));
  for (const [path, content] of sources) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), decodeText(content).replaceAll(example, name));
  }
  return sources.map(([path]) => path);
}
