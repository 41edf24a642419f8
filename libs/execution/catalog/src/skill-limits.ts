import type { Config } from '#platform/config';
import { callableTools, normalizeToolName, Problem, type Skill } from '#shared/contracts';
import { measureSkill } from './stored-skill.js';
import type { SkillVersion } from './tool-index.js';

/** An owner that is over a limit may still replace a skill with a version that is no larger. */
export async function assertRoom(
  config: Config,
  owner: string,
  current: SkillVersion[],
  next: Skill,
): Promise<void> {
  const installed = current.map(({ skill }) => skill);
  const name = normalizeToolName(next.name);
  const replaced = installed.find((skill) => normalizeToolName(skill.name) === name);
  const limits = [
    { limit: config.maxTools, unit: 'tools', measure: (skill: Skill) => callableTools(skill).length },
    {
      limit: config.maxToolBytes,
      unit: 'bytes of tools',
      measure: (skill: Skill) => measureSkill(owner, skill),
    },
  ];
  for (const { limit, unit, measure } of limits) {
    const growth = (await measure(next)) - (replaced ? await measure(replaced) : 0);
    let total = growth;
    for (const skill of installed) total += await measure(skill);
    if (growth > 0 && total > limit)
      throw new Problem(
        'too_large',
        `With ${next.name}, the tenant's skills are over the limit of ${limit} ${unit}. Remove a skill first.`,
      );
  }
}
