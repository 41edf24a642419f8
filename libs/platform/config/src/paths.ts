import { findPackageJSON } from 'node:module';
import { dirname, join } from 'node:path';
import { readFileSync } from 'node:fs';
import { z } from 'zod';
import { parseStored } from '#shared/contracts';

const manifest = findPackageJSON('./', import.meta.url) ?? 'package.json';

export const VERSION = parseStored(z.object({ version: z.string() }), readFileSync(manifest, 'utf8')).version;

/** The path of a file that ships with Skillyard, in a clone or an installed package. */
export function shippedPath(...parts: string[]): string {
  return join(dirname(manifest), ...parts);
}
