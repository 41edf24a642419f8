import { expect, test } from '@jest/globals';
import { startUpstream } from '../support/upstream.js';
import { trustingTenant, underEachDriver } from './drivers.js';

underEachDriver((stack) => {
  test('P8: a reply that was cut does not read as whole in a sandbox, even over HTTP/1.0', async () => {
    const admin = await trustingTenant(stack());
    const upstream = await startUpstream(({ url }, response) => {
      response.write('part', () => (url === '/cut' ? response.destroy() : response.end()));
    });
    const get = (path: string) =>
      admin.call('shell', { command: `curl -sSf --http1.0 ${upstream.url}${path}` });

    expect((await get('/whole')).output).toBe('[exit 0]\npart');
    expect((await get('/cut')).output).toContain('[exit 56]');
    upstream.close();
  });
});
