import { MIB, Problem, type Bundle } from '#shared/contracts';
import type { Database, Prisma, Transaction } from '#platform/database';

/** The size of a stored part, small enough that converting a part does not block the event loop. */
const PART_BYTES = MIB;

interface Part {
  path: string;
  position: number;
  size: number;
}

function* inGroups<Item extends Part>(parts: Item[]): Generator<Item[]> {
  let group: Item[] = [];
  let size = 0;
  for (const part of parts) {
    group.push(part);
    if ((size += part.size) < PART_BYTES) continue;
    yield group;
    [group, size] = [[], 0];
  }
  if (group.length > 0) yield group;
}

function listParts(tx: Transaction, digest: string, filter: Prisma.Sql): Promise<Part[]> {
  return tx.$queryRaw`
    SELECT path, position, octet_length(content) AS size FROM skill_files
    WHERE digest = ${digest} AND ${filter} ORDER BY path, position`;
}

/** Refuses files that would take all of the tenant's stored versions past `maxBytes`. */
export async function writeFiles(
  tx: Transaction,
  { tenantId, digest }: { tenantId: string; digest: string },
  files: Bundle,
  maxBytes: number,
): Promise<void> {
  const parts = [...files].flatMap(([path, file]) =>
    Array.from({ length: Math.ceil(file.length / PART_BYTES) || 1 }, (_, index) => {
      const content = file.subarray(index * PART_BYTES, (index + 1) * PART_BYTES);
      return { path, position: index * PART_BYTES, size: content.length, content };
    }),
  );
  const [stored] = await tx.$queryRaw<{ size: number }[]>`
    SELECT coalesce(sum(octet_length(content)), 0)::float8 AS size FROM skill_files`;
  if (parts.reduce((sum, { size }) => sum + size, stored?.size ?? 0) > maxBytes)
    throw new Problem(
      'too_large',
      `With this version, the tenant's skills are over the limit of ${maxBytes} bytes.`,
    );
  for (const group of inGroups(parts)) {
    const data = group.map(({ path, position, content }) => ({
      tenantId,
      digest,
      path,
      position,
      content: new Uint8Array(content),
    }));
    await tx.skillFile.createMany({ data });
  }
}

/** `filter` is a condition on `path`. */
export async function readFiles(
  database: Database,
  owner: string,
  digest: string,
  filter: Prisma.Sql,
): Promise<Bundle> {
  const parts = await database.inTenant(owner, (tx) => listParts(tx, digest, filter));
  const sizes = new Map(parts.map(({ path, position, size }) => [path, position + size]));
  const files = new Map([...sizes].map(([path, size]) => [path, Buffer.alloc(size)]));
  for (const group of inGroups(parts)) {
    const [paths, positions] = [group.map(({ path }) => path), group.map(({ position }) => position)];
    const rows = await database.inTenant(
      owner,
      (tx) => tx.$queryRaw<{ path: string; position: number; base64: string }[]>`
        SELECT path, position, encode(content, 'base64') AS base64
        FROM skill_files JOIN unnest(${paths}::text[], ${positions}::int[]) AS wanted (path, position) USING (path, position)
        WHERE digest = ${digest}`,
    );
    if (rows.length < group.length)
      throw new Problem('not_found', 'The skill version was deleted as it was read.');
    for (const { path, position, base64 } of rows) files.get(path)?.write(base64, position, 'base64');
  }
  return files;
}
