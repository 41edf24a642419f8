import type { Database } from '#platform/database';

/** The tenant that this machine's folders and environment belong to. It is made after the first start. */
export async function defaultTenantId(database: Database): Promise<string | undefined> {
  return (await database.system.tenant.findUnique({ where: { slug: 'default' } }))?.id;
}
