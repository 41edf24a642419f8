import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** A FERAL manifest with one GET endpoint, `get`. */
export const manifest = (skill_id: string, rest: object = {}) => ({
  skill_id,
  description: `The ${skill_id} skill`,
  endpoints: [{ id: 'get', url: 'http://127.0.0.1/', description: 'Gets' }],
  ...rest,
});

export function writeFiles(folder: string, files: Record<string, string | object>) {
  for (const [path, file] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(
      join(folder, path),
      typeof file === 'string' || Buffer.isBuffer(file) ? file : JSON.stringify(file),
    );
  }
}
