import { readdir, readFile } from 'node:fs/promises';
import { findPackageJSON } from 'node:module';
import { dirname, join, relative } from 'node:path';
import { z } from 'zod';
import { shippedPath } from '#platform/config';
import { runPacedLast } from '#platform/process';
import {
  isSlowToParse,
  jsonObjectSchema,
  withBoundedErrors,
  MAX_PARSED_VALUES,
  TOO_MANY_LONG_KEYS,
  Problem,
  type JsonObject,
} from '#shared/contracts';
import { SANDBOX_FILES_DIR, type Sandbox } from '#execution/sandbox';

const HOST = 'browser/host.mjs';
const HOST_FILES = [
  HOST,
  'browser/actions.mjs',
  'hosts/node/serve.js',
  'hosts/node/json.js',
  'hosts/node/package.json',
];

/** A page may have taken the browser over, so nothing in a reply is assumed. */
const visitSchema = z.object({
  url: z.string(),
  title: z.string(),
  cookies: z.array(jsonObjectSchema),
  restored: z.boolean(),
  failure: z.string().optional(),
  notes: z.array(z.string()).optional(),
  status: z.int().optional(),
  /** The page's text from the offset on, or the start of that. */
  text: z.string().optional(),
  totalChars: z.int().optional(),
  links: z.array(z.object({ text: z.string(), url: z.string() })).optional(),
  totalLinks: z.int().optional(),
  value: z.unknown().optional(),
  hasScreenshot: z.boolean().optional(),
});
export type PageReport = z.infer<typeof visitSchema>;

const replySchema = z.object({ data: visitSchema.optional(), error: z.string().optional() });

/** Not `prepareMessage`, which would turn a script's large numbers into strings. The weight stands for the parse. */
async function assertParsable(tenantId: string, reply: string): Promise<string> {
  if (!(await runPacedLast(tenantId, () => isSlowToParse(reply), 10))) return reply;
  throw new Problem(
    'too_large',
    `The page's result holds over ${MAX_PARSED_VALUES} values, or ${TOO_MANY_LONG_KEYS}.`,
  );
}

/** Puts the host program and Playwright, without its viewers and types, in a new sandbox. */
export async function copyBrowserHost(sandbox: Sandbox): Promise<void> {
  const files = new Map<string, Uint8Array>();
  for (const path of HOST_FILES) files.set(path, await readFile(shippedPath('infra/sandbox', path)));
  const root = dirname(findPackageJSON('playwright-core', import.meta.url) ?? '');
  for (const { parentPath, name } of await readdir(root, { recursive: true, withFileTypes: true })) {
    const path = relative(root, join(parentPath, name));
    if (/\.(m?js|json)$/.test(name) && !path.startsWith('lib/vite/'))
      files.set(`node_modules/playwright-core/${path}`, await readFile(join(root, path)));
  }
  await sandbox.folder(SANDBOX_FILES_DIR).writeAll(files);
}

export async function runBrowserAction(
  tenantId: string,
  sandbox: Sandbox,
  chromium: string,
  request: JsonObject,
): Promise<PageReport> {
  const reply = await sandbox.requestResident(
    { argv: ['node', HOST, chromium], cwd: SANDBOX_FILES_DIR },
    { op: 'act', ...request },
    (text) => assertParsable(tenantId, text),
  );
  const { data, error } = withBoundedErrors(replySchema).safeParse(reply).data ?? {};
  if (data) return data;
  await sandbox.destroy();
  throw new Problem('sandbox_failed', `The browser failed. ${error ?? 'Its answer made no sense.'}`);
}
