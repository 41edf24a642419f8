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
    'docs/reference/cli.md',
    'docs/reference/errors.md',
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

// Tools write the codes of their failures in place, so no type lists them.
test('no error code is missing from the reference', () => {
  const page = readFileSync('docs/reference/errors.md', 'utf8');
  const codes = globSync('libs/{execution,features}/**/*.ts', { exclude: ['**/*.spec.ts'] })
    .flatMap((file) => [
      ...readFileSync(file, 'utf8').matchAll(
        /(?:\bcode: |\bfailed\(|ProgramFailure\(|StopReason\(\s*'\w+',)\s*'([a-z_]+)'/g,
      ),
    ])
    .map(([, code]) => code);
  expect(codes).toEqual(expect.arrayContaining(['http_error', 'not_text', 'call_limit', 'worker_lost']));
  // The executor replaces `stopped` with the reason for the stop, so no caller sees it.
  expect(codes.filter((code) => code !== 'stopped' && !page.includes(`| \`${code}\``))).toEqual([]);
});
