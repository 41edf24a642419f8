import type { Transaction } from './database.js';
import { Prisma } from './generated/client.js';
import { PART_BYTES } from './read-in-parts.js';

/**
 * Stores a large `bytea`. `write` runs a statement with the SQL of the whole value. The parts gather in a large
 * object that never outlives the transaction, since appending to a column would rewrite it for each part.
 */
export async function writeInParts(
  tx: Transaction,
  bytes: Uint8Array,
  write: (value: Prisma.Sql) => Promise<unknown>,
): Promise<void> {
  if (bytes.length <= PART_BYTES) {
    await write(Prisma.sql`${bytes}`);
    return;
  }
  const [created] = await tx.$queryRaw<{ id: string }[]>`SELECT lo_create(0)::text AS id`;
  const id = Prisma.sql`${created?.id}::text::oid`;
  for (let start = 0; start < bytes.length; start += PART_BYTES)
    await tx.$executeRaw`SELECT lo_put(${id}, ${start}::bigint, ${bytes.subarray(start, start + PART_BYTES)})`;
  await write(Prisma.sql`lo_get(${id})`);
  await tx.$executeRaw`SELECT lo_unlink(${id})`;
}
