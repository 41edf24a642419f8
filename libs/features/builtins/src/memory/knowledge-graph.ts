import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import type { Runtime, ToolResult } from '#execution/calls';
import { runPaced } from '#platform/process';
import { jsonObjectSchema, markTruncated, Problem } from '#shared/contracts';
import { Graph, type Edges, type StoredEntity } from './store/graph.js';
import { toOwner, type Owner } from './store/owner.js';
import { type Edge } from './store/walk.js';
import { requireLabel } from '../arguments.js';
import { defineTool, type BuiltinCall } from '../builtin.js';
import { toData } from '../json-data.js';

const MAX_DEPTH = 6;
const DEFAULT_RESULTS = 50;
const MAX_RESULTS = 200;
const nameSchema = z.string().max(200).optional();

const input = z.object({
  action: z
    .enum([
      'add_entity',
      'add_relation',
      'query',
      'neighbours',
      'neighbors',
      'path',
      'delete_entity',
      'delete_relation',
    ])
    .describe('query finds relations by source, relation or target, and otherwise entities by name or type.'),
  name: nameSchema.describe(
    "An entity's name, in any letter case. For query, how it starts, at either end of a relation.",
  ),
  type: nameSchema.describe("An entity's type, such as person."),
  properties: jsonObjectSchema.optional().describe('For add_entity: facts to add to it.'),
  source: nameSchema.describe('The entity that a relation or a path starts at.'),
  relation: nameSchema.describe('Such as works_at. For neighbours and path: follow only this one.'),
  target: nameSchema.describe('The entity that it ends at.'),
  depth: z
    .int()
    .min(1)
    .max(MAX_DEPTH)
    .optional()
    .describe(`Steps to take. Default: 1 for neighbours, ${MAX_DEPTH} for path.`),
  direction: z.enum(['out', 'in', 'both']).default('both').describe('Which way relations may be followed.'),
  max_results: z
    .int()
    .min(1)
    .max(MAX_RESULTS)
    .optional()
    .describe(`How many entities or relations to give at most. Default: ${DEFAULT_RESULTS}.`),
});
type Args = z.output<typeof input>;

const optionalLabel = (args: Args, name: 'name' | 'type' | keyof Edge): string | undefined =>
  args[name] ? requireLabel(name, args[name]) : undefined;

const toEdge = ({ source, relation, target }: Args): Edge => ({
  source: requireLabel('source', source),
  relation: requireLabel('relation', relation),
  target: requireLabel('target', target),
});

const formatEdge = ({ source, relation, target }: Edge): string => `${source} -${relation}-> ${target}`;

function formatEntity({ name, type, properties }: StoredEntity): string {
  return [name, type && `(${type})`, properties !== '{}' && properties].filter(Boolean).join(' ');
}

/** Joins the stored text, since a page of entities can parse to a million values. */
function serializeEntities(entities: StoredEntity[], isCut: boolean): string {
  const items = entities.map(
    ({ name, type, properties }) =>
      `${JSON.stringify({ name, type }).slice(0, -1)},"properties":${properties}}`,
  );
  const { truncatedFields } = markTruncated({ entities: isCut });
  const mark = truncatedFields ? `,"truncatedFields":${JSON.stringify(truncatedFields)}` : '';
  return `{"entities":[${items.join(',')}]${mark}}`;
}

/** A caller who chose how many items to take has the whole of what was asked for. */
const isChosenLength = ({ length }: unknown[], { max_results }: Args): boolean =>
  length === max_results && length < MAX_RESULTS;

function toResult({ edges, isPartial }: Edges, args: Args, whenEmpty: string): ToolResult {
  const more = isPartial
    ? '\n[The graph has more than was looked at. Narrow it by relation or direction.]'
    : '';
  return {
    output: (edges.map(formatEdge).join('\n') || whenEmpty) + more,
    data: { relations: edges, ...markTruncated({ relations: isPartial && !isChosenLength(edges, args) }) },
    truncated: isPartial,
  };
}

const EDGE_ARGUMENTS = ['source', 'relation', 'target'] as const;
const NEIGHBOUR_ARGUMENTS = ['name', 'relation', 'direction', 'depth', 'max_results'] as const;
const USED_ARGUMENTS = {
  add_entity: ['name', 'type', 'properties'],
  add_relation: EDGE_ARGUMENTS,
  query: [...EDGE_ARGUMENTS, 'name', 'type', 'max_results'],
  neighbours: NEIGHBOUR_ARGUMENTS,
  neighbors: NEIGHBOUR_ARGUMENTS,
  path: [...EDGE_ARGUMENTS, 'direction', 'depth'],
  delete_entity: ['name'],
  delete_relation: EDGE_ARGUMENTS,
} as const;

@Injectable()
export class KnowledgeGraphTool implements Runtime {
  static readonly tool = defineTool({
    name: 'knowledge_graph',
    description:
      "Keeps this user's entities and the relations between them, and finds neighbours and shortest paths.",
    tier: 'CONTROLLED',
    input,
    usedArguments: ({ action }) => USED_ARGUMENTS[action],
  });

  constructor(private readonly graph: Graph) {}

  async run(call: BuiltinCall<typeof input>): Promise<ToolResult> {
    const { args } = call;
    const owner = toOwner(call);
    const route = { direction: args.direction, relation: optionalLabel(args, 'relation') };
    switch (args.action) {
      case 'add_entity': {
        const entity = await this.graph.addEntity(
          owner,
          requireLabel('name', args.name),
          optionalLabel(args, 'type'),
          args.properties,
        );
        const properties = JSON.stringify(entity.properties);
        return { output: `Stored ${formatEntity({ ...entity, properties })}`, data: entity };
      }
      case 'add_relation':
        await this.graph.addRelation(owner, toEdge(args));
        return { output: `Stored ${formatEdge(toEdge(args))}`, data: toEdge(args) };
      case 'delete_entity':
        await this.graph.removeEntity(owner, requireLabel('name', args.name));
        return { output: 'Deleted the entity and its relations.' };
      case 'delete_relation':
        await this.graph.removeRelation(owner, toEdge(args));
        return { output: 'Deleted the relation.' };
      case 'query':
        return this.query(call, owner);
      case 'neighbours':
      case 'neighbors': {
        const found = await this.graph.neighbours(
          owner,
          requireLabel('name', args.name),
          { ...route, depth: args.depth ?? 1 },
          args.max_results ?? DEFAULT_RESULTS,
        );
        return toResult(found, args, 'It has no such relations.');
      }
      case 'path': {
        const { depth = MAX_DEPTH } = args;
        const found = await this.graph.path(
          owner,
          requireLabel('source', args.source),
          requireLabel('target', args.target),
          { ...route, depth },
        );
        return toResult(found, args, `No path was found within ${depth} steps.`);
      }
    }
  }

  private async query(call: BuiltinCall<typeof input>, owner: Owner): Promise<ToolResult> {
    const { args } = call;
    const [source, relation, target, prefix, type] = (
      ['source', 'relation', 'target', 'name', 'type'] as const
    ).map((name) => optionalLabel(args, name));
    const limit = args.max_results ?? DEFAULT_RESULTS;
    if (source ?? relation ?? target) {
      if (type)
        throw new Problem(
          'invalid_arguments',
          'type: finds entities, so it cannot go with source, relation or target.',
        );
      return toResult(
        await this.graph.relations(owner, { source, relation, target, prefix }, limit),
        args,
        'No relation matches.',
      );
    }
    const found = await this.graph.entities(owner, { prefix, type }, limit + 1);
    const entities = found.slice(0, limit);
    const truncated = found.length > limit;
    const { output, dataJson } = await runPaced(owner.tenantId, () => ({
      output: entities.map(formatEntity).join('\n') || 'No entity matches.',
      dataJson: serializeEntities(entities, truncated && !isChosenLength(entities, args)),
    }));
    return { output, ...(await toData(call, dataJson)), truncated };
  }
}
