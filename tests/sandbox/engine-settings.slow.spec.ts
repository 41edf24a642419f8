import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { dockerClient, hasDocker } from '../support/sandbox-drivers.js';
import { describeIf } from '../support/needs.js';
import { Stack, uniqueName } from '../support/stack.js';
import { startUpstream } from '../support/upstream.js';
import { python, sandboxImage, shell, trustingTenant } from './drivers.js';

const hasGvisor = hasDocker && 'runsc' in (await (await dockerClient()).info()).Runtimes;

describeIf(hasGvisor, 'the Docker engine has no gVisor (runsc)')(
  "gVisor, with an operator's own image",
  () => {
    const image = uniqueName('skillyard-test-');
    let stack: Stack;

    beforeAll(async () => {
      // Unlike ours, it has no /data, a command of its own and a volume.
      const container = await (
        await dockerClient()
      ).createContainer({ Image: sandboxImage(), Entrypoint: ['mv', '/data', '/own'] });
      await container.start();
      await container.wait();
      await container.commit({ repo: image, changes: 'VOLUME /var/tmp' });
      await container.remove();
      stack = await Stack.start({
        SKILLYARD_SANDBOX: 'docker',
        SKILLYARD_SANDBOX_RUNTIME: 'runsc',
        SKILLYARD_SANDBOX_IMAGE: image,
      });
      await stack.waitForSandboxStatus();
    });
    afterAll(async () => {
      await stack.stop();
      await (await dockerClient()).getImage(image).remove();
    });

    test('commands, the workspace and the web work', async () => {
      const [admin, upstream] = await Promise.all([trustingTenant(stack), startUpstream()]);
      const call = await shell(
        admin,
        `curl -sS ${upstream.url} >out/reply; test -d /own && echo /own; dmesg | head -1`,
      );
      expect(call).toMatchObject({
        output: expect.stringMatching(/\/own\n.*gVisor/),
        artifacts: [{ name: 'reply' }],
      });
      expect((await python(admin, `print(open('out/reply').read())`)).output).toBe('{"ok":true}\n');
      await admin.ok('PUT', '/v1/policy', { rules: [{ tool: 'shell', tcp: [upstream.host] }] });
      expect((await shell(admin, 'true')).output).toContain('TCP grants do not work in this sandbox');
    });

    test("P5: the image's volume is no disk without a limit", async () => {
      const call = await shell(
        await trustingTenant(stack),
        'touch /var/tmp/a; df --output=fstype,size -BM /var/tmp',
      );
      expect(call.output).toMatch(/tmpfs +512M/);
    });

    test('unlinked files count towards the limit', async () => {
      const admin = await trustingTenant(stack, { workspaceBytes: 20 << 20 });
      const call = await shell(admin, 'exec 5>f; rm f; head -c 40M /dev/zero >&5; sleep 20');
      expect(call.error?.code).toBe('workspace_full');
    });

    // Last, since it moves the image's tag.
    test('P8: a workspace that cannot be given to the sandbox fails the call, with the cause', async () => {
      const script = `printf '#!/bin/sh\\nexit 3' >$(command -v chown)`;
      const container = await (
        await dockerClient()
      ).createContainer({ Image: image, User: '0', Entrypoint: ['sh', '-c', script] });
      await container.start();
      await container.wait();
      await container.commit({ repo: image });
      await container.remove({ v: true });

      expect((await shell(await trustingTenant(stack), 'true')).error).toEqual({
        code: 'sandbox_unavailable',
        message: expect.stringMatching(/chown .* code 3/),
      });
    });
  },
);
