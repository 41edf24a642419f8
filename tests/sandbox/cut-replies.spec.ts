import { expect, test } from '@jest/globals';
import { startUpstream } from '../support/upstream.js';
import { trustingTenant, underEachDriver } from './drivers.js';

underEachDriver((stack) => {
  test('P8: a reply that was cut does not read as whole in a sandbox, even over HTTP/1.0', async () => {
    const admin = await trustingTenant(stack());
    let finish: () => unknown;
    const upstream = await startUpstream(({ url }, response) => {
      if (url === '/finish') return (finish(), response.end());
      finish = () => (url === '/cut' ? response.destroy() : response.end());
      return void response.write('part');
    });
    // The reply ends only once its start has arrived.
    const get = (path: string) =>
      admin.call('shell', {
        command: `set -o pipefail; curl -sSfN --http1.0 ${upstream.url}${path} | { head -c 4; curl -s ${upstream.url}/finish; cat; }`,
      });

    expect((await get('/whole')).output).toBe('[exit 0]\npart');
    expect((await get('/cut')).output).toContain('[exit 56]\npart');
    upstream.close();
  });

  test("P8: nor does a reply that was still arriving when its kernel's call ended", async () => {
    const admin = await trustingTenant(stack());
    const upstream = await startUpstream((_, response) => void response.write('part'));
    const run = (code: string) => admin.call('python_exec', { code, kernel: 'main' });
    await run(`from subprocess import PIPE, Popen
curl = Popen(['curl', '-sN', '--http1.0', '${upstream.url}'], stdout=PIPE); curl.stdout.read(4)`);

    expect((await run('curl.wait()')).output).toBe('56\n');
    upstream.close();
  });
});
