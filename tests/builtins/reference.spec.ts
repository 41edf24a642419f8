import { execFileSync } from 'node:child_process';
import { globSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { settingsSchema, variableName } from '#platform/config';

test('the generated files match the code', () => {
  const folder = mkdtempSync(join(tmpdir(), 'skillyard-docs-'));
  execFileSync(process.execPath, ['dist/tools/docs/generate.js', folder]);
  const files = globSync('**/*.*', { cwd: folder }).sort();
  const stale = files.filter(
    (name) => readFileSync(join(folder, name), 'utf8') !== readFileSync(name, 'utf8'),
  );
  rmSync(folder, { recursive: true });
  expect(files).toEqual([
    'docs/openapi.json',
    'docs/reference/builtins.md',
    'docs/reference/settings.md',
    'docs/tenant.schema.json',
    'libs/shared/sdk/src/openapi.ts',
    ...['_async/routes', '_sync/client', '_sync/routes', '_sync/transport', 'errors', 'models'].map(
      (name) => `sdk/python/src/skillyard/${name}.py`,
    ),
  ]);
  expect(stale.map((name) => `${name} is out of date. Run "npm run docs" and commit the result.`)).toEqual(
    [],
  );
});

test('no setting is missing from the reference', () => {
  const page = readFileSync('docs/reference/settings.md', 'utf8');
  expect(
    Object.keys(settingsSchema.shape).filter((name) => !page.includes(`\`${variableName(name)}\``)),
  ).toEqual([]);
});
