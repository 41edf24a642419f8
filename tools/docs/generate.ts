// Writes the reference pages, the OpenAPI document, the tenant file's schema and the SDKs' types from the code.
// With a folder as its argument, writes them under that folder instead of the repository.
import { execFileSync } from 'node:child_process';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { format, resolveConfig } from 'prettier';
import { shippedPath } from '#platform/config';
import { describeTenantFile } from '#shared/tenant-file';
import { generateBuiltinsPage } from './builtins-page.js';
import { generateCliPage } from './cli-page.js';
import { generateErrorsPage } from './errors-page.js';
import { generatePythonSdk } from './python-sdk.js';
import { generateSdkTypes } from './sdk-types.js';
import { generateSettingsPage } from './settings-page.js';

const openApiJson = execFileSync(process.execPath, [shippedPath('dist/apps/gateway/src/openapi/print.js')], {
  encoding: 'utf8',
});

for (const [path, source] of Object.entries({
  'docs/reference/builtins.md': generateBuiltinsPage(),
  'docs/reference/cli.md': await generateCliPage(),
  'docs/reference/errors.md': generateErrorsPage(),
  'docs/reference/settings.md': generateSettingsPage(),
  'docs/openapi.json': openApiJson,
  'docs/tenant.schema.json': JSON.stringify(describeTenantFile()),
  'libs/shared/sdk/src/openapi.ts': await generateSdkTypes(openApiJson),
  ...generatePythonSdk(openApiJson),
})) {
  const filepath = shippedPath(path);
  const target = join(process.argv[2] ?? shippedPath(), path);
  await mkdir(dirname(target), { recursive: true });
  const options = { ...(await resolveConfig(filepath)), filepath };
  await writeFile(target, path.endsWith('.py') ? source : await format(source, options));
}
