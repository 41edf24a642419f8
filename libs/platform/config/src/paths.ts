import { findPackageJSON } from 'node:module';
import { dirname, join } from 'node:path';
import { readFileSync } from 'node:fs';

const manifest = findPackageJSON('./', import.meta.url) ?? 'package.json';

export const VERSION = (JSON.parse(readFileSync(manifest, 'utf8')) as { version: string }).version;

/** The path of a file that ships with Skillyard, in a clone or an installed package. */
export function shippedPath(...parts: string[]): string {
  return join(dirname(manifest), ...parts);
}
