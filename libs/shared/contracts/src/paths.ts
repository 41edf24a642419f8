import { Problem } from './problem.js';

/** As on Linux. */
const MAX_PATH_CHARS = 4096;

/** For a tenant's or a guest's path, before `node:path` normalizes it, which takes quadratic time. */
export function requireShortPath(path: string): string {
  if (path.length <= MAX_PATH_CHARS) return path;
  throw new Problem('invalid_request', `The path is longer than ${MAX_PATH_CHARS} characters.`);
}
