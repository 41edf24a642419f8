import { existsSync } from 'node:fs';
import { SkillyardError } from '#shared/sdk';
import { loadConfig } from '#platform/config';
import { publicName, type Bundle, type InstalledSkill } from '#shared/contracts';
import { connect, tenantKey } from '../connect.js';

export async function readSkill(path: string): Promise<Bundle> {
  if (!existsSync(path)) throw new Error(`There is no file or folder ${path}.`);
  const { readSkillAt } = await import('#shared/formats');
  return readSkillAt(path, loadConfig());
}

/** The skill at a path, as a request body. */
export async function packSkill(path: string): Promise<Blob> {
  const { pack } = await import('#shared/formats');
  return new Blob([await pack(await readSkill(path))]);
}

/** Checks on the server, which has the sandbox. With no server, only the files are checked. */
export async function checkSkill(path: string): Promise<Omit<InstalledSkill, 'digest'>> {
  try {
    if (tenantKey()) return await connect().post('/v1/skills/check', { body: await packSkill(path) });
  } catch (error) {
    if (!(error instanceof SkillyardError) || error.code !== 'unreachable') throw error;
  }
  const { loadSkill } = await import('#shared/formats');
  const { skill } = loadSkill(await readSkill(path));
  if (skill.discovery) {
    throw new Error(
      `Its files are in order, but its code can only be loaded in a sandbox. Start "skillyard serve" and check again.`,
    );
  }
  const { name, version, format, description, secrets } = skill;
  const tools = skill.tools.map((tool) => ({
    name: publicName(skill, tool),
    tier: tool.tier,
    description: tool.description,
    unavailable: tool.unavailable,
  }));
  const warnings = [...skill.warnings, 'No server is running, so its schemas were not compiled.'];
  return { name, version, format, description, tools, secrets, warnings };
}
