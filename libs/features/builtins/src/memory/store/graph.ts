import { Injectable } from '@nestjs/common';
import { KIB, opaqueObject, parseStored, Problem, type JsonObject } from '#shared/contracts';
import { Database, Prisma, type Entity as EntityRow, type Transaction } from '#platform/database';
import { declareNoEvents } from '#platform/events';
import type { Owner } from './owner.js';
import { Quota } from './quota.js';
import { tracePath, walk, type Edge, type Route } from './walk.js';

export type { Edge, Route };

const MAX_PROPERTY_CHARS = 16 * KIB;
const LAST_CHARACTER = '\u{10ffff}';

export interface Entity {
  name: string;
  type: string | null;
  properties: JsonObject;
}

/** An entity whose properties are still JSON text. */
export type StoredEntity = Pick<EntityRow, 'name' | 'type' | 'properties'>;

/** `isPartial` means that the search stopped at a limit. */
export interface Edges {
  edges: Edge[];
  isPartial: boolean;
}

const normalizeName = (name: string): string => name.normalize().toLowerCase();
const optionalKey = (name?: string): string | typeof Prisma.skip =>
  name ? normalizeName(name) : Prisma.skip;
const toPrefixRange = (prefix: string): { gte: string; lt: string } => ({
  gte: normalizeName(prefix),
  lt: normalizeName(prefix) + LAST_CHARACTER,
});
const normalizeEdge = ({ source, relation, target }: Edge): Edge => ({
  source: normalizeName(source),
  relation: normalizeName(relation),
  target: normalizeName(target),
});
const toEntity = ({ name, type, properties }: EntityRow): Entity => ({
  name,
  type,
  properties: parseStored(opaqueObject, properties),
});

async function ensure(tx: Transaction, owner: Owner, ...names: string[]): Promise<void> {
  // Sorted, so that two writers cannot deadlock.
  const data = names
    .map((name) => ({ ...owner, key: normalizeName(name), name }))
    .sort((a, b) => (a.key < b.key ? -1 : 1));
  await tx.entity.createMany({ data, skipDuplicates: true });
}

async function requireEntityKey(tx: Transaction, owner: Owner, name: string): Promise<string> {
  const key = normalizeName(name);
  if (await tx.entity.count({ where: { ...owner, key } })) return key;
  throw new Problem('not_found', `There is no entity named "${name}".`);
}

async function withNames(tx: Transaction, owner: Owner, edges: Edge[]): Promise<Edge[]> {
  const keys = edges.flatMap(({ source, target }) => [source, target]);
  const rows = await tx.entity.findMany({
    where: { ...owner, key: { in: keys } },
    select: { key: true, name: true },
  });
  const names = new Map(rows.map(({ key, name }) => [key, name]));
  return edges.map(({ source, relation, target }) => ({
    source: names.get(source) ?? source,
    relation,
    target: names.get(target) ?? target,
  }));
}

/** Named entities and the relations between them. Names are compared without regard to letter case. */
@Injectable()
export class Graph {
  constructor(
    private readonly database: Database,
    private readonly quota: Quota,
  ) {}

  /** The properties are merged into the existing properties. */
  async addEntity(owner: Owner, name: string, type?: string, added: JsonObject = {}): Promise<Entity> {
    await this.quota.assertRoom(owner, 'entities');
    const where = { tenantId_user_key: { ...owner, key: normalizeName(name) } };
    return this.database.inTenant(owner.tenantId, async (tx) => {
      await ensure(tx, owner, name);
      const locked = await tx.entity.update({ where, data: { name, type: optionalKey(type) } });
      const properties = JSON.stringify({ ...toEntity(locked).properties, ...added });
      if (properties.length > MAX_PROPERTY_CHARS)
        throw new Problem('too_large', `An entity's properties may take ${MAX_PROPERTY_CHARS} characters.`);
      return toEntity(await tx.entity.update({ where, data: { properties } }));
    });
  }

  /** Makes the entities too, if they are new. */
  async addRelation(owner: Owner, edge: Edge): Promise<void> {
    await this.quota.assertRoom(owner, 'entities', 'relations');
    await this.database.inTenant(owner.tenantId, async (tx) => {
      await ensure(tx, owner, edge.source, edge.target);
      await tx.relation.createMany({ data: { ...owner, ...normalizeEdge(edge) }, skipDuplicates: true });
    });
  }

  /** Also removes the entity's relations. */
  async removeEntity(owner: Owner, name: string): Promise<void> {
    await this.database.inTenant(owner.tenantId, async (tx) => {
      await declareNoEvents(tx);
      await tx.entity.deleteMany({ where: { ...owner, key: await requireEntityKey(tx, owner, name) } });
    });
  }

  async removeRelation(owner: Owner, edge: Edge): Promise<void> {
    const { count } = await this.database.inTenant(owner.tenantId, (tx) =>
      tx.relation.deleteMany({ where: { ...owner, ...normalizeEdge(edge) } }),
    );
    if (count === 0) throw new Problem('not_found', 'There is no such relation.');
  }

  /** The entities whose name starts with `prefix`. */
  entities(
    owner: Owner,
    { prefix = '', type }: { prefix?: string; type?: string },
    limit: number,
  ): Promise<StoredEntity[]> {
    const key = toPrefixRange(prefix);
    return this.database.inTenant(owner.tenantId, (tx) =>
      tx.entity.findMany({
        where: { ...owner, key, type: optionalKey(type) },
        orderBy: { key: 'asc' },
        take: limit,
      }),
    );
  }

  /** With `prefix`, the relations whose source or target name starts with it. */
  relations(
    owner: Owner,
    { source, relation, target, prefix }: Partial<Edge> & { prefix?: string },
    limit: number,
  ): Promise<Edges> {
    const where = {
      ...owner,
      source: optionalKey(source),
      relation: optionalKey(relation),
      target: optionalKey(target),
      OR: prefix ? [{ source: toPrefixRange(prefix) }, { target: toPrefixRange(prefix) }] : Prisma.skip,
    };
    return this.database.inTenant(owner.tenantId, async (tx) => {
      const found = await tx.relation.findMany({ where, orderBy: { source: 'asc' }, take: limit + 1 });
      return { edges: await withNames(tx, owner, found.slice(0, limit)), isPartial: found.length > limit };
    });
  }

  /** The relations around an entity, nearest first. */
  neighbours(owner: Owner, name: string, route: Route, limit: number): Promise<Edges> {
    return this.database.inTenant(owner.tenantId, async (tx) => {
      const start = await requireEntityKey(tx, owner, name);
      const { edges, isPartial } = await walk(
        tx,
        owner,
        start,
        normalizeRoute(route),
        (found) => found.edges.length > limit,
      );
      return {
        edges: await withNames(tx, owner, edges.slice(0, limit)),
        isPartial: isPartial || edges.length > limit,
      };
    });
  }

  /** A shortest path, or no edges if none was found. */
  path(owner: Owner, from: string, to: string, route: Route): Promise<Edges> {
    return this.database.inTenant(owner.tenantId, async (tx) => {
      const [start, goal] = [await requireEntityKey(tx, owner, from), await requireEntityKey(tx, owner, to)];
      if (start === goal) throw new Problem('invalid_arguments', 'source and target are the same entity.');
      const { reachedBy, isPartial } = await walk(tx, owner, start, normalizeRoute(route), (found) =>
        found.reachedBy.has(goal),
      );
      return {
        edges: await withNames(tx, owner, tracePath(goal, reachedBy)),
        isPartial: isPartial && !reachedBy.has(goal),
      };
    });
  }
}

const normalizeRoute = (route: Route): Route => ({
  ...route,
  relation: route.relation && normalizeName(route.relation),
});
