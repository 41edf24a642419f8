import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { settingsSchema, variableName } from '#platform/config';

test('the generated pages match the code', () => {
  const folder = mkdtempSync(join(tmpdir(), 'skillyard-docs-'));
  execFileSync(process.execPath, ['tools/docs/generate.ts', folder]);
  const pages = readdirSync(folder);
  const stale = pages.filter(
    (name) => readFileSync(join(folder, name), 'utf8') !== readFileSync(join('docs', name), 'utf8'),
  );
  rmSync(folder, { recursive: true });
  expect(pages).toEqual(['builtins.md', 'openapi.json', 'settings.md']);
  expect(
    stale.map((name) => `docs/${name} is out of date. Run "npm run docs" and commit the result.`),
  ).toEqual([]);
});

test('no setting is missing from the reference', () => {
  const page = readFileSync('docs/settings.md', 'utf8');
  expect(
    Object.keys(settingsSchema.shape).filter((name) => !page.includes(`\`${variableName(name)}\``)),
  ).toEqual([]);
});
