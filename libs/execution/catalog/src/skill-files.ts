import { Injectable } from '@nestjs/common';
import { Config } from '#platform/config';
import { Database, lockForTenant, type Prisma, type Transaction } from '#platform/database';
import { declareNoEvents } from '#platform/events';
import { ObjectCache, Objects } from '#platform/storage';
import { KIB, MIB, Problem, type Bundle } from '#shared/contracts';

export const STORE_TIMEOUT_MS = 120_000;

/** The size of a stored part, small enough that converting a part does not block the event loop. */
const PART_BYTES = MIB;
/** Of a version in S3, Postgres keeps this much too, so that most skills start while S3 is down. */
const COPIED_BYTES = MIB;
/** Counted for each part beside its bytes: its row and its index entry both hold a path of up to 1 KiB. */
const ROW_BYTES = 4 * KIB;

interface Part {
  path: string;
  position: number;
  size: number;
}

/** A file that only the version's object holds is one part, with its place there. */
type NewPart = Part & ({ content: Uint8Array } | { objectStart: number });
type StoredPart = Part & { objectStart: number | null; objectKey: string };
type NewRow = Prisma.SkillVersionCreateManyInput;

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

function splitFile([path, file]: [string, Uint8Array]): NewPart[] {
  return Array.from({ length: Math.ceil(file.length / PART_BYTES) || 1 }, (_, index) => {
    const content = file.subarray(index * PART_BYTES, (index + 1) * PART_BYTES);
    return { path, position: index * PART_BYTES, size: content.length, content };
  });
}

/** The parts of files that stand end to end in an object. The smallest files are copied. */
function layOutObjectParts(files: Bundle): NewPart[] {
  let room = COPIED_BYTES;
  const bySize = [...files].sort(([, first], [, second]) => first.length - second.length);
  const copied = new Map(bySize.filter(([, { length }]) => (room -= length) >= 0));
  let end = 0;
  return [...files].flatMap(([path, file]) => {
    const objectStart = end;
    end += file.length;
    return copied.has(path) ? splitFile([path, file]) : { path, position: 0, size: file.length, objectStart };
  });
}

export function listParts(tx: Transaction, digest: string, filter: Prisma.Sql): Promise<StoredPart[]> {
  return tx.$queryRaw<StoredPart[]>`
    SELECT path, position, coalesce(object_size, octet_length(content)) AS size,
      object_start AS "objectStart", (SELECT object_key FROM skill_versions WHERE digest = ${digest}) AS "objectKey"
    FROM skill_files WHERE digest = ${digest} AND ${filter} ORDER BY path, position`;
}

/** The files of skill versions, in Postgres or in one S3 object for each version. */
@Injectable()
export class SkillFiles {
  constructor(
    private readonly config: Config,
    private readonly database: Database,
    private readonly objects: Objects,
    private readonly cache: ObjectCache,
  ) {}

  /** Stores a version's row with its files, unless the version is stored already. */
  async write(version: NewRow, files: Bundle): Promise<void> {
    const store = (row: NewRow, parts: NewPart[]): Promise<void> =>
      this.database.inTenant(row.tenantId, (tx) => this.insert(tx, row, parts), STORE_TIMEOUT_MS);
    if (!this.objects.isEnabled) return store(version, [...files].flatMap(splitFile));
    return this.objects.put(`bundles/${version.tenantId}`, files.values(), (objectKey) =>
      store({ ...version, objectKey }, layOutObjectParts(files)),
    );
  }

  /** `filter` is a condition on `path`, and `reader` is the tenant that asks. */
  async read(owner: string, digest: string, filter: Prisma.Sql, reader: string): Promise<Bundle> {
    const parts = await this.database.readFor(reader, owner, (tx) => listParts(tx, digest, filter));
    const sizes = new Map(parts.map(({ path, position, size }) => [path, position + size]));
    const files = new Map([...sizes].map(([path, size]) => [path, Buffer.alloc(size)]));
    for (const group of inGroups(parts.filter(({ objectStart }) => objectStart === null))) {
      for (const { path, position, base64 } of await this.readRows(reader, owner, digest, group))
        files.get(path)?.write(base64, position, 'base64');
    }
    return new Map([...files, ...(await this.readObject(reader, parts))]);
  }

  private async readRows(
    reader: string,
    owner: string,
    digest: string,
    parts: Part[],
  ): Promise<{ path: string; position: number; base64: string }[]> {
    const [paths, positions] = [parts.map(({ path }) => path), parts.map(({ position }) => position)];
    const rows = await this.database.readFor(
      reader,
      owner,
      (tx) => tx.$queryRaw<{ path: string; position: number; base64: string }[]>`
        SELECT path, position, encode(content, 'base64') AS base64
        FROM skill_files JOIN unnest(${paths}::text[], ${positions}::int[]) AS wanted (path, position) USING (path, position)
        WHERE digest = ${digest}`,
    );
    if (rows.length < parts.length)
      throw new Problem('not_found', 'The skill version was deleted as it was read.');
    return rows;
  }

  /** The files that only the object holds, read as one range. */
  private async readObject(reader: string, parts: StoredPart[]): Promise<[string, Uint8Array][]> {
    const places = parts.flatMap(({ path, size, objectStart, objectKey }) =>
      objectStart === null ? [] : { path, objectKey, start: objectStart, end: objectStart + size },
    );
    if (!places[0]) return [];
    const first = Math.min(...places.map(({ start }) => start));
    const bytes = await this.cache.read(
      reader,
      places[0].objectKey,
      first,
      Math.max(...places.map(({ end }) => end)),
    );
    // Copies, since a view that is passed to a thread takes its whole buffer along.
    return places.map(({ path, start, end }) => [
      path,
      Buffer.from(bytes.subarray(start - first, end - first)),
    ]);
  }

  /** Refuses a version that would take the tenant's stored files and parsed skills past their limit. */
  private async insert(tx: Transaction, version: NewRow, parts: NewPart[]): Promise<void> {
    const { tenantId, digest } = version;
    const { maxSkillBytes } = this.config;
    await declareNoEvents(tx);
    const { count } = await tx.skillVersion.createMany({ data: version, skipDuplicates: true });
    if (count === 0) return;
    await lockForTenant(tx, 'skill bytes', tenantId);
    const [stored] = await tx.$queryRaw<{ size: number }[]>`
      SELECT sum(size)::float8 AS size FROM (
        SELECT coalesce(object_size, octet_length(content)) + ${ROW_BYTES}::int AS size FROM skill_files
        UNION ALL SELECT octet_length(model) FROM skill_versions) stored`;
    if (parts.reduce((sum, { size }) => sum + size + ROW_BYTES, stored?.size ?? 0) > maxSkillBytes)
      throw new Problem(
        'too_large',
        `With this version, the tenant's skills are over the limit of ${maxSkillBytes} bytes.`,
      );
    for (const group of inGroups(parts)) {
      const data = group.map(({ size, ...part }) => ({
        tenantId,
        digest,
        ...('content' in part
          ? { ...part, content: new Uint8Array(part.content) }
          : { ...part, objectSize: size }),
      }));
      await tx.skillFile.createMany({ data });
    }
  }
}
