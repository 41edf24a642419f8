import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import type { Runtime, ToolResult } from '#execution/calls';
import { idSchema } from '#shared/contracts';
import { Memories, MEMORY_KINDS, type Memory } from './store/memories.js';
import { toOwner } from './store/owner.js';
import { requireArgument } from '../arguments.js';
import { defineTool, failed, type BuiltinCall } from '../builtin.js';

const querySchema = z.string().max(1000).describe('Words to look for. Small typos are forgiven.');
const maxResultsSchema = z.int().min(1).max(50).default(5).describe('How many entries to give at most.');

function toResult(memories: Memory[]): ToolResult {
  const entries = memories.map(({ createdAt, ...memory }) => ({
    ...memory,
    createdAt: createdAt.toISOString(),
  }));
  const lines = entries.map(
    ({ id, kind, text, createdAt }) => `- ${text} (${kind}, ${createdAt.slice(0, 10)}, id ${id})`,
  );
  return { output: lines.join('\n') || 'Nothing in memory matches.', data: { memories: entries } };
}

const input = z.object({
  action: z.enum(['store', 'search', 'forget']).describe('search without a query gives the newest entries.'),
  text: z.string().max(10_000).optional().describe('For store: what to remember.'),
  kind: z
    .enum(MEMORY_KINDS)
    .optional()
    .describe(
      'episodic is something that happened, semantic a lasting fact. Default: store semantic, search both.',
    ),
  query: querySchema.optional(),
  max_results: maxResultsSchema,
  id: idSchema.optional().describe('For forget: the id that store or search gave.'),
});

const USED_ARGUMENTS = {
  store: ['text', 'kind'],
  search: ['query', 'kind', 'max_results'],
  forget: ['id'],
} as const;

@Injectable()
export class MemoryTool implements Runtime {
  static readonly tool = defineTool({
    name: 'memory',
    description:
      'Stores, searches and forgets long-term memories of this user. Better and more recent matches come first.',
    tier: 'CONTROLLED',
    input,
    usedArguments: ({ action }) => USED_ARGUMENTS[action],
  });

  constructor(private readonly memories: Memories) {}

  async run(call: BuiltinCall<typeof input>): Promise<ToolResult> {
    const { action, text, kind, query = '', max_results: limit, id } = call.args;
    const owner = toOwner(call);
    switch (action) {
      case 'store': {
        const stored = await this.memories.store(
          owner,
          kind ?? 'semantic',
          requireArgument('text', text?.trim()),
        );
        return { output: `Stored, with id ${stored.id}.`, data: { id: stored.id, kind: stored.kind } };
      }
      case 'search':
        return toResult(await this.memories.search(owner, query, limit, kind));
      case 'forget':
        return (await this.memories.forget(owner, requireArgument('id', id)))
          ? { output: 'Forgotten.', data: { id } }
          : failed('not_found', 'There is no memory with that id.');
    }
  }
}

const searchInput = z.object({ query: querySchema, max_results: maxResultsSchema });

@Injectable()
export class MemorySearchTool implements Runtime {
  static readonly tool = defineTool({
    name: 'memory_search',
    description: 'Searches what the memory tool has stored for this user.',
    tier: 'CONTROLLED',
    readOnly: true,
    pure: true,
    input: searchInput,
  });

  constructor(private readonly memories: Memories) {}

  async run(call: BuiltinCall<typeof searchInput>): Promise<ToolResult> {
    return toResult(await this.memories.search(toOwner(call), call.args.query, call.args.max_results));
  }
}
