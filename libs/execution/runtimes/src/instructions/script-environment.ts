import type { Config } from '#platform/config';
import type { ProcessSpec } from '#execution/sandbox';
import { hostProgram } from '../code/host-protocol.js';
import { HOST_PROGRAMS_DIR, SKILL_DIR, SKILL_ENVIRONMENT } from '../code/layout.js';

const PROGRAM_FOLDERS = [
  `${HOST_PROGRAMS_DIR}/bin`,
  `${SKILL_ENVIRONMENT.PYTHONUSERBASE}/bin`,
  `${SKILL_DIR}/node_modules/.bin`,
];

/** Where `scriptProgram` finds standard input. */
export const STDIN_FILE = '/tmp/stdin';

/** A program with an instruction skill's dependencies, its `uv`, and its folder among Python's imports. */
export function scriptProgram(
  { pythonIndexUrl }: Config,
  argv: string[],
  { secrets = {}, hasStdin = false }: { secrets?: Record<string, string>; hasStdin?: boolean } = {},
): ProcessSpec {
  // Only the sandbox knows the rest of its PATH.
  const start = `PATH="${PROGRAM_FOLDERS.join(':')}:$PATH"; exec "$@"${hasStdin ? ` < ${STDIN_FILE}` : ''}`;
  const env = (): Record<string, string> => ({
    PYTHONPATH: `${SKILL_ENVIRONMENT.PYTHONPATH}:${HOST_PROGRAMS_DIR}/python/script_import_path`,
    ...(pythonIndexUrl && { PIP_INDEX_URL: pythonIndexUrl }),
  });
  // Not `sh`, which drops variables whose names hold a hyphen.
  return hostProgram({ argv: ['bash', '-c', start, 'bash', ...argv], env }, secrets);
}
