import { Problem, type Bundle, type Skill } from '#contracts';
import { loadFeralManifest } from './feral/manifest.js';

/** Gives undefined for a bundle of another format, and throws for a broken one of its own. */
type Loader = (bundle: Bundle) => Skill | undefined;

/** The first that knows the bundle wins. */
const LOADERS: Loader[] = [loadFeralManifest];

export function loadSkill(bundle: Bundle): Skill {
  for (const load of LOADERS) {
    const skill = load(bundle);
    if (skill) return skill;
  }
  throw new Problem('invalid_skill', 'These files are not a skill: there is no manifest.json.');
}
