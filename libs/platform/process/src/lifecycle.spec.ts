import { expect, test } from '@jest/globals';
import { Lifecycle } from './lifecycle.js';

test("a tenant's periodic work goes on while another tenant's is stuck", async () => {
  const lifecycle = new Lifecycle();
  const [stuck, thrice] = [Promise.withResolvers<undefined>(), Promise.withResolvers<undefined>()];
  const runs = { slow: 0, quick: 0 };
  lifecycle.everyForTenants(
    1,
    'test',
    () => Promise.resolve(['slow', 'quick']),
    async (tenantId) => {
      if (tenantId === 'slow') {
        runs.slow++;
        await stuck.promise;
      } else if (++runs.quick === 3) thrice.resolve(undefined);
    },
  );

  await thrice.promise;
  expect(runs.slow).toBe(1);
  stuck.resolve(undefined);
  await lifecycle.stop();
});
