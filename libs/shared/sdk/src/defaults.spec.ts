import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { withDefaults } from './defaults.js';

test('with no settings the client uses the local home, whose key goes to no other server', () => {
  const home = (process.env.SKILLYARD_HOME = mkdtempSync(join(tmpdir(), 'home-')));
  delete process.env.SKILLYARD_URL;
  delete process.env.SKILLYARD_KEY;
  mkdirSync(join(home, 'keys'));
  writeFileSync(join(home, 'keys/admin'), 'sky_admin\n');
  expect(withDefaults({})).toEqual({ url: 'http://127.0.0.1:9090' });

  const url = 'http://127.0.0.1:4000';
  writeFileSync(join(home, 'server.json'), JSON.stringify({ url }));
  expect(withDefaults({})).toEqual({ url, key: 'sky_admin' });
  expect(withDefaults({ key: 'own' })).toEqual({ url, key: 'own' });
  expect(withDefaults({ key: undefined })).toEqual({ url });
  expect(withDefaults({ url: 'http://127.0.0.1:5000' })).toEqual({ url: 'http://127.0.0.1:5000' });
  rmSync(home, { recursive: true });
});
