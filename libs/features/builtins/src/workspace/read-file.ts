import { posix } from 'node:path';
import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import type { Runtime, ToolResult } from '#execution/calls';
import { Config } from '#platform/config';
import { runPaced } from '#platform/process';
import { requireShortPath, createStrictDecoder, KIB, markTruncated } from '#shared/contracts';
import { SandboxCallRunner } from '#execution/runtimes';
import { WORKSPACE, WORKSPACE_SANDBOX_SPEC } from '#execution/sandbox';
import { defineTool, failed, type BuiltinCall } from '../builtin.js';

const DEFAULT_LINES = 200;
const MAX_LINES = 500;
const MAX_CHARS = 128 * KIB;
/** Enough for more than `MAX_CHARS` of any text. */
const MAX_BYTES = 4 * MAX_CHARS;
const NEWLINE = 0x0a;

const input = z.object({
  path: z.string().min(1).describe('Under /data, or relative to it.'),
  max_lines: z.int().min(1).default(DEFAULT_LINES).describe(`At most ${MAX_LINES} are given.`),
  start_line: z.int().min(1).default(1).describe('The first line to give.'),
});

/**
 * Counts a file's lines and keeps only those wanted, so that a large file costs no memory.
 * Undefined if the wanted lines are not UTF-8 text.
 */
async function readExcerpt(
  tenantId: string,
  chunks: AsyncIterable<Buffer>,
  first: number,
  count: number,
): Promise<{ content: string; lines: number } | undefined> {
  const kept: Buffer[] = [];
  let [size, line, isLineUnterminated] = [0, 1, false];
  const scan = (chunk: Buffer): void => {
    for (let start = 0; start < chunk.length;) {
      const end = chunk.indexOf(NEWLINE, start) + 1;
      if (line >= first && line < first + count && size <= MAX_BYTES) {
        const piece = chunk.subarray(start, end || undefined);
        kept.push(piece);
        size += piece.length;
      }
      isLineUnterminated = end === 0;
      if (isLineUnterminated) break;
      [start, line] = [end, line + 1];
    }
  };
  for await (const chunk of chunks) await runPaced(tenantId, () => scan(chunk));
  try {
    // An excerpt that is cut may end inside a character.
    const content = createStrictDecoder().decode(Buffer.concat(kept), { stream: size > MAX_BYTES });
    return content.includes('\0') ? undefined : { content, lines: line - 1 + Number(isLineUnterminated) };
  } catch {
    return undefined;
  }
}

/** Whole lines, unless the first is too long by itself. */
function cutAtLine(content: string): string {
  if (content.length <= MAX_CHARS) return content;
  return content.slice(0, content.lastIndexOf('\n', MAX_CHARS - 1) + 1 || MAX_CHARS);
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
    private readonly sandboxRunner: SandboxCallRunner,
  ) {}

  unavailable(): string | undefined {
    return this.sandboxRunner.unavailable();
  }

  run(call: BuiltinCall<typeof input>): Promise<ToolResult> {
    const { start_line: first, max_lines } = call.args;
    const count = Math.min(max_lines, MAX_LINES);
    const path = posix.resolve(WORKSPACE, requireShortPath(call.args.path));
    return this.sandboxRunner.run(call, WORKSPACE_SANDBOX_SPEC, async ({ sandbox }) => {
      const excerpt = await readExcerpt(
        call.tenant.id,
        sandbox.folder(WORKSPACE).read(path, this.config.maxFileBytes),
        first,
        count,
      );
      if (!excerpt)
        return failed('not_text', `${path} is not UTF-8 text. Read it with python_exec, or download it.`);
      const { content, lines } = excerpt;
      const shown = cutAtLine(content);
      const isMidLine = shown !== content && !shown.endsWith('\n');
      const next = first + (shown === content ? count : Math.max(1, shown.split('\n').length - 1));
      const more = [
        isMidLine ? `\n[Line ${first} is cut, since it is too long.]` : '',
        next <= lines ? `[Continue with start_line=${next}.]` : '',
      ].join('');
      // A caller who chose how many lines to read has the whole of what was asked for.
      const isChosen = max_lines !== DEFAULT_LINES && max_lines <= MAX_LINES;
      const isCut = shown !== content || (next <= lines && !isChosen);
      return {
        output: `File: ${path} (${lines} lines)\n${shown}${more}`,
        data: { path, lines, content: shown, ...markTruncated({ content: isCut }) },
        truncated: Boolean(more),
      };
    });
  }
}
