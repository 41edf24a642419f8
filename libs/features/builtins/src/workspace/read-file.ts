import { posix } from 'node:path';
import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import type { Runtime, ToolResult } from '#execution/calls';
import { Config } from '#platform/config';
import { KIB } from '#shared/contracts';
import { CallSandboxes } from '#execution/runtimes';
import { WORKSPACE, WORKSPACE_SANDBOX } from '#execution/sandbox';
import { defineTool, failed, type CallOf } from '../builtin.js';

const MAX_LINES = 500;
const MAX_CHARS = 128 * KIB;

const input = z.object({
  path: z.string().min(1).describe('Under /data, or relative to it.'),
  max_lines: z.int().min(1).default(200).describe(`At most ${MAX_LINES} are given.`),
  start_line: z.int().min(1).default(1).describe('The first line to give.'),
});

/** Counts a file's lines and keeps only those wanted, so that a large file costs no memory. */
async function readExcerpt(
  chunks: AsyncIterable<Buffer>,
  first: number,
  count: number,
): Promise<{ content: string; lines: number }> {
  const decoder = new TextDecoder();
  let [content, line, isOpen] = ['', 1, false];
  const take = (text: string): void => {
    for (let start = 0; start < text.length;) {
      const end = text.indexOf('\n', start) + 1;
      if (line >= first && line < first + count && content.length <= MAX_CHARS)
        content += text.slice(start, end || undefined);
      isOpen = end === 0;
      if (isOpen) return;
      [start, line] = [end, line + 1];
    }
  };
  for await (const chunk of chunks) take(decoder.decode(chunk, { stream: true }));
  take(decoder.decode());
  return { content, lines: line - 1 + Number(isOpen) };
}

@Injectable()
export class ReadFileTool implements Runtime {
  static readonly tool = defineTool({
    name: 'read_file',
    description: 'Reads lines of a UTF-8 text file in the workspace, /data.',
    tier: 'RESTRICTED',
    lane: 'sandbox',
    readOnly: true,
    input,
  });

  constructor(
    private readonly config: Config,
    private readonly sandboxes: CallSandboxes,
  ) {}

  unavailable(): string | undefined {
    return this.sandboxes.unavailable();
  }

  run(call: CallOf<typeof input>): Promise<ToolResult> {
    const { start_line: first, max_lines } = call.args;
    const count = Math.min(max_lines, MAX_LINES);
    const path = posix.resolve(WORKSPACE, call.args.path);
    return this.sandboxes.run(call, WORKSPACE_SANDBOX, async ({ sandbox }) => {
      const { content, lines } = await readExcerpt(
        sandbox.folder(WORKSPACE).read(path, this.config.maxFileBytes),
        first,
        count,
      );
      if (content.includes('\0'))
        return failed('not_text', `${path} is not UTF-8 text. Read it with python_exec, or download it.`);
      const next = first + count;
      const more = next <= lines ? `[Continue with start_line=${next}.]` : '';
      const shown = content.slice(0, MAX_CHARS);
      return {
        output: `File: ${path} (${lines} lines)\n${shown}${more}`,
        data: { path, lines, content: shown },
        truncated: Boolean(more) || shown !== content,
      };
    });
  }
}
