/** Files that editors and tools leave beside a skill. A `.env` holds real values, which must never reach a sandbox. */
const IGNORED =
  /^(__MACOSX|\.DS_Store|\._.*|Thumbs\.db|desktop\.ini|\.git|\.env(?!.*\.(example|sample)$)(rc|\..*)?|\.venv|\.skillyard|node_modules|__pycache__|\.(pytest|mypy|ruff)_cache|.*\.swp|.*~)$/i;

export function isIgnoredPath(path: string): boolean {
  return path.split('/').some((part) => IGNORED.test(part));
}

/** Marks a Python virtual environment, whatever its folder is called. */
export const VENV_MARKER = 'pyvenv.cfg';
const MAX_VENV_DEPTH = 5;

export function withoutVenvs<Value>(files: ReadonlyMap<string, Value>): Map<string, Value> {
  const isInVenv = (path: string): boolean =>
    path
      .split('/', MAX_VENV_DEPTH)
      .some((_, at, parts) => files.has([...parts.slice(0, at + 1), VENV_MARKER].join('/')));
  return new Map([...files].filter(([path]) => !isInVenv(path)));
}
