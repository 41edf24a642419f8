import { Prisma, type Transaction } from '#platform/database';
import type { Owner } from './owner.js';

/** Bounds a walk through a dense graph. */
const MAX_EDGES = 10_000;

export interface Edge {
  source: string;
  relation: string;
  target: string;
}

/** Which relations to follow, and how far. */
export interface Route {
  depth: number;
  direction: 'out' | 'in' | 'both';
  relation?: string;
}

interface Walk {
  edges: Edge[];
  /** Each entity found, with the edge that first led to it. */
  reachedBy: Map<string, Edge | undefined>;
  isPartial: boolean;
}

const ENDS = { out: ['source'], in: ['target'], both: ['source', 'target'] } as const;

/** One scan for all keys. Given a lookup for each, Postgres may choose an index that reads the whole graph each time. */
function findEdges(
  tx: Transaction,
  { user }: Owner,
  end: 'source' | 'target',
  keys: string[],
  relation: string | null,
): Promise<Edge[]> {
  return tx.$queryRaw<Edge[]>`
    SELECT source, relation, target FROM relations
    WHERE end_user = ${user} AND ${Prisma.raw(end)} = ANY (${keys}::text[])
      AND (${relation}::text IS NULL OR relation = ${relation})
    LIMIT ${MAX_EDGES + 1}`;
}

/** Breadth first. No entity is expanded twice, so cycles end. */
export async function walk(
  tx: Transaction,
  owner: Owner,
  start: string,
  { depth, direction, relation }: Route,
  isEnough: (walk: Walk) => boolean,
): Promise<Walk> {
  const found: Walk = { edges: [], reachedBy: new Map([[start, undefined]]), isPartial: false };
  const known = new Set<string>();
  let frontier = [start];
  for (let level = 0; level < depth && frontier.length > 0 && !found.isPartial && !isEnough(found); level++) {
    const next = [];
    for (const end of ENDS[direction]) {
      for (const edge of await findEdges(tx, owner, end, frontier, relation ?? null)) {
        const id = JSON.stringify(edge);
        if (known.has(id)) continue;
        known.add(id);
        found.edges.push(edge);
        const other = end === 'source' ? edge.target : edge.source;
        if (found.reachedBy.has(other)) continue;
        found.reachedBy.set(other, edge);
        next.push(other);
      }
    }
    found.isPartial = found.edges.length > MAX_EDGES;
    frontier = next;
  }
  return found;
}

export function tracePath(key: string, reachedBy: Walk['reachedBy']): Edge[] {
  const edge = reachedBy.get(key);
  return edge ? [...tracePath(edge.source === key ? edge.target : edge.source, reachedBy), edge] : [];
}
