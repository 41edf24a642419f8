import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import type { Runtime, ToolResult } from '#execution/calls';
import { invalid, markTruncated, type JsonObject } from '#shared/contracts';
import {
  BrokerContainers,
  mayBeRotated,
  UNDECODABLE_NOTE,
  type BrokerContainer,
  type WorkspaceOwner,
} from '#execution/sandbox';
import { defineTool, type BuiltinCall } from '../builtin.js';

const input = z.strictObject({
  action: z
    .enum(['ps', 'logs', 'inspect', 'stats', 'images', 'run', 'start', 'stop', 'restart', 'rm'])
    .describe('What to do.'),
  container: z.string().optional().describe('A name or id from ps. For every action but ps, images and run.'),
  tail: z
    .int()
    .min(1)
    .max(1000)
    .default(100)
    .describe('logs, and run with wait: how many of the last lines.'),
  image: z.string().optional().describe('run: one of those that images lists.'),
  name: z
    .string()
    .regex(/^[a-zA-Z0-9][\w.-]{0,62}$/)
    .optional()
    .describe('run: a name to know it by.'),
  command: z
    .union([z.string(), z.array(z.string())])
    .optional()
    .describe('run: a program and its arguments, or a line for sh.'),
  env: z
    .record(z.string().regex(/^[A-Za-z_]\w*$/), z.string())
    .optional()
    .describe('run: environment variables.'),
  wait: z.boolean().default(false).describe('run: wait for it to exit, give its output, and remove it.'),
});
type Call = BuiltinCall<typeof input>;

const toOwner = ({ tenant, user }: Call): WorkspaceOwner => ({ tenantId: tenant.id, user });
const toJsonResult = (data: unknown): ToolResult => ({ output: JSON.stringify(data, null, 2), data });

/** `hasEarlier` says that the caller expects the whole log, and these are only its last lines. */
function toLogResult(log: string, tail: number, hasEarlier = false): ToolResult {
  // Docker has already replaced any bytes that are not UTF-8.
  const isText = !log.includes('\ufffd');
  const isNearLimit = mayBeRotated(log, tail);
  const truncated = hasEarlier || isNearLimit || !isText;
  const notes = [
    hasEarlier && '[Earlier lines are left out. A larger tail gives more.]',
    isNearLimit && '[Only the last one to two megabytes of a log are kept, so its start may be missing.]',
    !isText && UNDECODABLE_NOTE,
  ];
  return {
    output: [...notes.filter(Boolean), log].join('\n'),
    data: truncated ? markTruncated({ output: true }) : undefined,
    truncated,
  };
}

function requireArgument({ args }: Call, name: 'container' | 'image'): string {
  const value = args[name];
  if (value) return value;
  throw invalid('invalid_arguments', 'Bad arguments', [
    { path: name, message: `is needed for ${args.action}` },
  ]);
}

function listUsedArguments({ action, wait }: Call['args']): (keyof typeof input.shape)[] {
  if (action === 'ps' || action === 'images') return [];
  if (action === 'run')
    return ['image', 'name', 'command', 'env', 'wait', ...(wait ? (['tail'] as const) : [])];
  return action === 'logs' ? ['container', 'tail'] : ['container'];
}

@Injectable()
export class BrokerTool implements Runtime {
  static readonly tool = defineTool({
    name: 'broker',
    description:
      'Lists, inspects, starts, stops and removes your own Docker containers. New ones come from the images that the operator allows, and have no network.',
    tier: 'PRIVILEGED',
    lane: 'sandbox',
    timeoutMs: 60_000,
    input,
    usedArguments: listUsedArguments,
  });

  constructor(private readonly broker: BrokerContainers) {}

  unavailable(): string | undefined {
    return this.broker.unavailable;
  }

  async run(call: Call): Promise<ToolResult> {
    const { action, tail } = call.args;
    const owner = toOwner(call);
    if (action === 'ps')
      return toJsonResult({ containers: (await this.broker.list(owner)).map(({ summary }) => summary) });
    if (action === 'images') return toJsonResult({ images: await this.broker.listImages() });
    if (action === 'run') return this.create(call);

    const container = await this.broker.find(owner, requireArgument(call, 'container'));
    switch (action) {
      case 'logs':
        return toLogResult(await container.logs(tail), tail);
      case 'inspect':
      case 'stats':
        return toJsonResult(await container[action]());
      case 'rm':
        await container.remove();
        return toJsonResult({ ...container.summary, state: 'removed', status: 'Removed' });
      default:
        await container[action]();
        return toJsonResult((await this.broker.find(owner, container.summary.id)).summary);
    }
  }

  preview({ args }: Call): JsonObject {
    return args;
  }

  private async create(call: Call): Promise<ToolResult> {
    const { name, command, env, wait } = call.args;
    const wanted = {
      image: requireArgument(call, 'image'),
      name,
      env,
      command: typeof command === 'string' ? ['sh', '-c', command] : command,
    };
    const container = await this.broker.run(toOwner(call), wanted, call.signal);
    return wait ? this.waitForExit(container, call) : toJsonResult(container.summary);
  }

  private async waitForExit(container: BrokerContainer, { signal, args }: Call): Promise<ToolResult> {
    try {
      const exitCode = await container.exitCode(signal).catch((error: unknown) => {
        if (!signal.aborted) throw error;
        return null;
      });
      const log = await container.logs(args.tail);
      // Docker counts the pieces of a long line as lines, so they cannot be counted here.
      const hasEarlier = (await container.logs(args.tail + 1)).length > log.length;
      const { output, truncated = false } = toLogResult(log, args.tail, hasEarlier);
      const error = { code: 'nonzero_exit', message: `The container exited with code ${String(exitCode)}.` };
      return {
        output: exitCode === null ? output : `[exit ${exitCode}]\n${output}`,
        data: { exitCode, ...markTruncated({ output: truncated }) },
        truncated,
        error: exitCode === 0 ? undefined : error,
      };
    } finally {
      await container.remove();
    }
  }
}
