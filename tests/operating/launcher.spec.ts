import { spawnSync } from 'node:child_process';
import { globSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';

test('with no stores and no installer, the launcher names exactly what is missing', () => {
  const folder = mkdtempSync(join(tmpdir(), 'bare-'));
  symlinkSync(process.execPath, join(folder, 'node'));
  const launch = (args: string[], env = {}) =>
    spawnSync(process.execPath, args, {
      env: { PATH: folder, XDG_CACHE_HOME: folder, ...env },
      encoding: 'utf8',
    });
  const needs = (names: string) => ({
    status: 1,
    stderr: expect.stringMatching(`needs ${names} on the PATH.\n.*micromamba`),
  });

  // The launcher also looks where Debian keeps Postgres, whatever the PATH.
  const hasPostgres = globSync('/usr/lib/postgresql/{1[5-9],[2-9][0-9]}/bin/postgres').length > 0;
  expect(launch(['bin/dev.js', 'true'])).toMatchObject(
    needs(`${hasPostgres ? '' : 'PostgreSQL 15 or later, '}Redis 7 or later`),
  );
  expect(launch(['bin/skillyard.js', 'serve'], { SKILLYARD_DATABASE_URL: 'given' })).toMatchObject(
    needs('Redis 7 or later'),
  );
  rmSync(folder, { recursive: true });
});
