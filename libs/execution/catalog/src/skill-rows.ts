import { normalizeToolName, notFound, type SkillVersionInfo } from '#shared/contracts';
import type { Skill as SkillRow, Transaction } from '#platform/database';

/** JSON's escapes for NUL and for half a surrogate pair, without their backslash. */
const ESCAPES_POSTGRES_REFUSES = String.raw`(?<=\\)u(0000|d[89a-f][0-9a-f]{2})`;

export async function findSkill(tx: Transaction, name: string): Promise<SkillRow | undefined> {
  const [found] = await tx.$queryRaw<{ name: string }[]>`
    SELECT name FROM skills WHERE replace(name, '-', '_') = ${normalizeToolName(name)}`;
  return found && tx.skill.findFirstOrThrow({ where: { name: found.name } });
}

export async function getSkill(tx: Transaction, name: string): Promise<SkillRow> {
  const row = await findSkill(tx, name);
  if (!row) throw notFound('skill of your own');
  return row;
}

export async function listVersions(tx: Transaction, current: SkillRow): Promise<SkillVersionInfo[]> {
  // Stored skills can be megabytes each, so Postgres picks out the version.
  const rows = await tx.$queryRaw<{ digest: string; version: string; createdBy: string; createdAt: Date }[]>`
    SELECT digest, created_by AS "createdBy", created_at AS "createdAt",
      regexp_replace(model, ${ESCAPES_POSTGRES_REFUSES}, 'ufffd', 'g')::json ->> 'version' AS version
    FROM skill_versions WHERE name = ${current.name} OR digest = ANY(${[current.digest, ...current.history]})
    ORDER BY created_at DESC`;
  return rows.map(({ digest, version, createdBy, createdAt }) => ({
    digest,
    version,
    current: digest === current.digest,
    createdBy,
    createdAt: createdAt.toISOString(),
  }));
}
