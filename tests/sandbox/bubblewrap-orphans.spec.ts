import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import type { Readable } from 'node:stream';
import { json } from 'node:stream/consumers';
import { expect, test } from '@jest/globals';
import { killOrphans } from '../../libs/execution/sandbox/src/drivers/bubblewrap-orphans.js';
import { hasBubblewrap } from '../support/sandbox-drivers.js';
import { describeIf } from '../support/needs.js';
import { uniqueName } from '../support/stack.js';
import { until } from '../support/until.js';

describeIf(hasBubblewrap, 'bubblewrap cannot make namespaces here')('a sandbox that is starting', () => {
  test('is killed once its bwrap is gone, and no sooner', async () => {
    const name = uniqueName();
    const flags = ['--unshare-all', '--unshare-user', '--info-fd', '3', '--userns-block-fd', '4'];
    const bwrap = spawn('bwrap', [...flags, '--hostname', name, '--ro-bind', '/', '/', 'true'], {
      stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe'],
    });
    const { 'child-pid': pid } = (await json(bwrap.stdio[3] as Readable)) as Record<string, number>;
    const isAlive = async () => (await readFile(`/proc/${pid}/cmdline`, 'utf8').catch(() => '')) !== '';

    await killOrphans(name);
    bwrap.kill('SIGKILL');
    expect(await once(bwrap, 'exit')).toEqual([null, 'SIGKILL']);
    await killOrphans('another-install');
    expect(await isAlive()).toBe(true);
    await killOrphans(name);
    await until(async () => !(await isAlive()));
  });
});
