import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { shippedPath } from '#platform/config';

/** Applies the migrations that the database lacks. Safe from several processes at once. */
export async function migrate(
  connectionString: string,
  folder = shippedPath('prisma/migrations'),
): Promise<void> {
  const known = readdirSync(folder).sort();
  const client = new pg.Client({ connectionString, connectionTimeoutMillis: 10_000 });
  await client.connect();
  try {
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
      await client.query('BEGIN');
      await client.query(readFileSync(join(folder, name, 'migration.sql'), 'utf8'));
      await client.query('INSERT INTO migrations (name) VALUES ($1)', [name]);
      await client.query('COMMIT');
    }
  } finally {
    await client.end();
  }
}
