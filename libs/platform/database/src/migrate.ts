import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type pg from 'pg';
import { shippedPath } from '#platform/config';
import { errorMessage } from '#shared/contracts';
import { withClient } from './client.js';

/**
 * A migration as it is sent. Granting a role to the keyword CURRENT_USER crashes some Supabase servers
 * (supabase/postgres 2348), and the migration that does so is released, so the user is named in its place.
 */
export function readMigration(folder: string, name: string): string {
  return readFileSync(join(folder, name, 'migration.sql'), 'utf8').replace(
    `format('GRANT %I TO CURRENT_USER', name)`,
    `format('GRANT %I TO %I', name, current_user)`,
  );
}

function explainFailure(error: unknown): never {
  const message = errorMessage(error);
  if (!/\b(pg_trgm|btree_gin)\b|CREATE EXTENSION/.test(message)) throw error;
  throw new Error(
    `Skillyard needs the Postgres extensions pg_trgm and btree_gin: ${message}. ` +
      "On Azure, add both to the server parameter azure.extensions. Elsewhere, install Postgres's contrib package.",
    { cause: error },
  );
}

async function applyMissing(client: pg.Client, folder: string): Promise<void> {
  const known = readdirSync(folder).sort();
  await client.query(`SELECT pg_advisory_lock(hashtext('skillyard migrations'))`);
  await client.query(
    'CREATE TABLE IF NOT EXISTS migrations (name text PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())',
  );
  const { rows } = await client.query<{ name: string }>('SELECT name FROM migrations');
  const applied = rows.map(({ name }) => name);
  const unknown = applied.filter((name) => !known.includes(name));
  if (unknown.length > 0) {
    throw new Error(
      `The database was migrated by a newer Skillyard (${unknown.join(', ')}). Run that version, or restore a backup.`,
    );
  }
  for (const name of known.filter((name) => !applied.includes(name))) {
    // A URL may turn row security off, which fails a migration that reads tenants' rows.
    await client.query('BEGIN; SET LOCAL row_security = on');
    await client.query(readMigration(folder, name)).catch(explainFailure);
    await client.query('INSERT INTO migrations (name) VALUES ($1)', [name]);
    await client.query('COMMIT');
  }
}

/** Applies the migrations that the database lacks, for as long as that takes. Safe from several processes at once. */
export function migrate(connectionString: string, folder = shippedPath('prisma/migrations')): Promise<void> {
  return withClient(connectionString, (client) => applyMissing(client, folder), { query_timeout: undefined });
}
