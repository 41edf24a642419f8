import type { Database } from '#platform/database';

/** The tenant that owns this machine's folders and environment keys. Created after the first start. */
export async function defaultTenantId(database: Database): Promise<string | undefined> {
  return (await database.allTenants.prisma.tenant.findUnique({ where: { slug: 'default' } }))?.id;
}
