import { stringify } from 'yaml';
import { readSkillPage, type File } from '#shared/formats';
import type { SkillOutline } from './wasp-source.js';

/** Writes a SKILL.md. The page that it replaces, `base`, gives the other fields and the default instructions. */
export function writeSkillPage({
  outline: { name, description },
  instructions,
  base,
}: {
  outline: SkillOutline;
  instructions?: string;
  base?: File;
}): string {
  const { fields, body } = base ? readSkillPage(base) : { fields: {}, body: '' };
  return `---\n${stringify({ ...fields, name, description })}---\n\n${(instructions ?? body).trim()}\n`;
}
