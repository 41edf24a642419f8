import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { CLI } from '../support/cli.js';
import { newDatabase, uniqueName } from '../support/stack.js';
import { until } from '../support/until.js';
import { manifest, writeFiles } from './support.js';

test("serve finds the frameworks' folders, and says what it loaded and what is missing", async () => {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'serve-skills-')));
  writeFiles(root, {
    'home/.feral/skills/a.json': manifest('of_feral', { auth: { type: 'bearer' } }),
    'home/.fliiq/skills/of-the-user/SKILL.md': 'Helps.',
    'workspace/skills/of-the-project/SKILL.md': 'Helps.',
    'extra/given.json': manifest('given'),
    'extra/broken.json': '{',
  });
  const env = {
    PATH: process.env.PATH,
    HOME: join(root, 'home'),
    SKILLYARD_PORT: '0',
    SKILLYARD_SKILL_FOLDERS: 'mistyped',
    SKILLYARD_DATABASE_URL: await newDatabase(),
    SKILLYARD_REDIS_URL: JSON.parse(process.env.TEST_STORES!).redisUrl,
    SKILLYARD_REDIS_PREFIX: uniqueName(),
    SKILLYARD_WORKER_LANES: 'in-process',
  };
  const serve = spawn(process.execPath, [CLI, 'serve', '--skills', 'extra'], { cwd: root, env });
  const exited = once(serve, 'exit');
  let printed = '';
  serve.stdout.on('data', (chunk) => (printed += chunk));
  try {
    await until(() => printed.includes('Missing secret'));
  } finally {
    serve.kill();
    await exited;
    rmSync(root, { recursive: true });
  }

  expect(printed).toContain(`Skill folders:\n  ${root}/extra\n  ${root}/workspace/skills\n`);
  expect(printed.match(/\S+ \(not there\)/g)).toEqual([`${root}/mistyped (not there)`]);
  expect(printed).toMatch(/Skills loaded: .*given, .*of.feral/);
  for (const name of ['of-the-project', 'of-the-user']) expect(printed).toContain(name);
  expect(printed).toContain(`Not loaded: ${root}/extra/broken.json: broken.json:1: is not JSON`);
  expect(printed).toContain('Missing secret: skillyard secret set of_feral');
});
