import { randomUUID } from 'node:crypto';
import type pg from 'pg';
import { withClient } from './client.js';
import type { Transaction } from './database.js';
import { TENANT_ROLE } from './pools.js';

async function readProcessId(client: pg.Client): Promise<unknown> {
  return (await client.query<{ pid: number }>('SELECT pg_backend_pid() AS pid')).rows[0]?.pid;
}

/** Whether two clients keep separate server processes while their statements interleave. */
async function keepOwnSessions(first: pg.Client, second: pg.Client): Promise<boolean> {
  const [firsts, seconds] = [new Set<unknown>(), new Set<unknown>()];
  // In an uneven order: by turns, a pooler that rotates two servers would give each client its own.
  for (const client of [first, first, second, first, second, second])
    (client === first ? firsts : seconds).add(await readProcessId(client));
  return firsts.size === 1 && seconds.size === 1 && firsts.isDisjointFrom(seconds);
}

/** Roles, prepared statements and the migration lock belong to a session, and must not pass to another client. */
export async function assertSessionsAreKept(url: string): Promise<void> {
  if (await withClient(url, (first) => withClient(url, (second) => keepOwnSessions(first, second)))) return;
  throw new Error(
    'SKILLYARD_DATABASE_URL leads to a pooler that shares server connections between clients, such as PgBouncer ' +
      'in transaction mode. Connect directly, or set the pooler to session mode.',
  );
}

/** Runs in a tenant transaction. Returns the gaps that would let the tenant see other tenants' rows. */
async function findGaps(tx: Transaction): Promise<string[]> {
  const gaps = await tx.$queryRaw<{ gap: string }[]>`
    WITH guarded AS (
      SELECT c.oid, relname FROM pg_class c
      WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace AND has_table_privilege(c.oid, 'SELECT')
        AND (relname = 'tenants' OR EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attname = 'tenant_id')))
    SELECT format('queries run as %s', current_user) AS gap WHERE current_user <> ${TENANT_ROLE}
    UNION ALL
    SELECT format('the role %s is a superuser or has BYPASSRLS', rolname) FROM pg_roles
    WHERE rolname = current_user AND (rolsuper OR rolbypassrls)
    UNION ALL
    SELECT format('row security is off for the table %s', relname) FROM guarded WHERE NOT row_security_active(oid)
    UNION ALL
    SELECT format('the policy %s on the table %s applies to %s', polname, relname, current_user)
    FROM pg_policy JOIN guarded ON polrelid = guarded.oid
    WHERE polpermissive AND polname <> 'own_tenant'
      AND EXISTS (SELECT FROM unnest(polroles) id WHERE CASE id WHEN 0 THEN true ELSE pg_has_role(id, 'USAGE') END)
    UNION ALL
    SELECT 'a tenant that does not exist can see the tenants that do' WHERE EXISTS (SELECT FROM tenants)
    UNION ALL
    SELECT format('the policy own_tenant on the table %s was changed', relname)
    FROM pg_policy JOIN guarded ON polrelid = guarded.oid
    WHERE polname = 'own_tenant' AND (polwithcheck IS NOT NULL OR pg_get_expr(polqual, polrelid) <>
      format('(%s = current_tenant())', CASE relname WHEN 'tenants' THEN 'id' ELSE 'tenant_id' END))`;
  return gaps.map(({ gap }) => gap);
}

type InTenant = (tenantId: string, work: (tx: Transaction) => Promise<string[]>) => Promise<string[]>;

export async function assertRowSecurity(inTenant: InTenant): Promise<void> {
  const [gap] = await inTenant(randomUUID(), findGaps);
  if (gap) throw new Error(`Postgres would not keep tenants apart, so Skillyard will not start: ${gap}.`);
}
