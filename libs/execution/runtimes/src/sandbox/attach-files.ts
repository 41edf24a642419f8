import { posix } from 'node:path';
import type { RunningCall, ToolResult } from '#execution/calls';
import { WORKSPACE, type FileList, type Sandbox } from '#execution/sandbox';
import { requireShortPath, Problem } from '#shared/contracts';

const OUT = `${WORKSPACE}/out`;
const MAX_ARTIFACTS = 50;
/** These are no fault of the file's, so the call must not read as whole. */
const OUTAGES = ['storage_unavailable', 'sandbox_failed', 'unavailable'];

/** Makes artifacts of the files that were written under /data/out, and says how many did not fit. */
export async function attachFiles(
  call: Pick<RunningCall, 'attach' | 'maxFileBytes'>,
  workspace: Pick<ReturnType<Sandbox['folder']>, 'read'>,
  files: FileList,
  result: ToolResult,
): Promise<ToolResult> {
  let room = 2 * call.maxFileBytes;
  let skipped = files.length;
  for (const { path, size } of files.slice(0, MAX_ARTIFACTS)) {
    if (size > Math.min(room, call.maxFileBytes)) continue;
    try {
      await call.attach({ name: posix.relative(OUT, requireShortPath(path)) }, workspace.read(path, size));
      room -= size;
      skipped -= 1;
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      const { code, message } = error;
      // Another call may have changed the file since.
      if (!OUTAGES.includes(code)) continue;
      const output = `${result.output}\n[${message} The files are in ${OUT}.]`;
      return { ...result, output, error: result.error ?? { code, message } };
    }
  }
  if (skipped === 0) return result;
  return {
    ...result,
    output: `${result.output}\n[${skipped} more files are in ${OUT}, but not attached.]`,
    truncated: true,
    isOutputComplete: !result.truncated || result.isOutputComplete,
  };
}
