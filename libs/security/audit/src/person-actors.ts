import { idSchema, normalizeEmail } from '#shared/contracts';
import type { Transaction } from '#platform/database';

/**
 * The ids of the people or keys that entries of these actions are about, where the details hold one of the texts.
 * Details are matched as text, since those of a damaged entry do not parse.
 */
async function listSubjects(
  tx: Transaction,
  tenantId: string,
  actions: string[],
  texts: string[],
): Promise<string[]> {
  const rows = await tx.$queryRaw<{ id: string | null }[]>`
    SELECT DISTINCT substring(left(details, 44) FROM '^[{]"id":"([0-9a-f-]{36})"') AS id FROM audit_entries
    WHERE tenant_id = ${tenantId}::uuid AND seq IS NOT NULL AND action = ANY (${actions})
      AND EXISTS (SELECT FROM unnest(${texts}::text[]) AS wanted WHERE strpos(details, wanted) > 0)`;
  return rows.flatMap(({ id }) => id ?? []);
}

/**
 * The actors that stand for a person: they, their grants and sub-agents, and the keys that they made. `person` is an id,
 * or any email that they have had. The chain is read for this, since people and keys can be erased.
 */
export async function listPersonActors(tx: Transaction, tenantId: string, person: string): Promise<string[]> {
  const field = idSchema.safeParse(person).success
    ? `{"id":"${person.toLowerCase()}"`
    : `"email":${JSON.stringify(normalizeEmail(person))}`;
  const people = await listSubjects(tx, tenantId, ['person.created', 'person.updated'], [field]);
  if (people.length === 0) return [];
  const makers = people.flatMap((id) => [`"person":{"id":"${id}"`, `"keyMaker":{"id":"${id}"`]);
  const created = await listSubjects(tx, tenantId, ['key.created'], makers);
  // Once a person is erased, the entries of their keys no longer name them.
  const stored = await tx.apiKey.findMany({ where: { makerPersonId: { in: people } }, select: { id: true } });
  return [...new Set([...people, ...created, ...stored.map(({ id }) => id)])].map((id) => `key:${id}`);
}
