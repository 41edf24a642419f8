import { spawnSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll } from '@jest/globals';
import type { Api } from '../support/api.js';
import { hasDocker } from '../support/engine.js';
import { describeIf } from '../support/needs.js';
import { Stack } from '../support/stack.js';

export type DriverName = 'docker' | 'bubblewrap';

const hasBubblewrap = spawnSync('bwrap', ['--unshare-all', '--ro-bind', '/', '/', 'true']).status === 0;

export const describeDocker = describeIf(hasDocker, 'no Docker engine answers');
export const DRIVERS = [
  ['docker', describeDocker],
  ['bubblewrap', describeIf(hasBubblewrap, 'bubblewrap cannot make namespaces here')],
] as const;

/** Runs one suite under each driver, on the shared stack for the one that it uses. */
export function underEachDriver(suite: (stack: () => Stack, driver: DriverName) => void) {
  for (const [driver, describe] of DRIVERS) {
    describe(driver, () => {
      let own: Stack | undefined;
      beforeAll(async () => {
        if (Stack.shared().env.SKILLYARD_SANDBOX !== driver)
          own = await Stack.start({ SKILLYARD_SANDBOX: driver });
      });
      afterAll(() => own?.stop());
      suite(() => own ?? Stack.shared(), driver);
    });
  }
}

/** A tenant that runs whatever it is asked: these tests are about the sandbox, not the risk check in front of it. */
export async function trustingTenant(stack: Stack, limits: object = {}) {
  const admin = await stack.tenant();
  await stack.operator.ok('PATCH', `/v1/tenants/${admin.tenantId}`, {
    limits,
    tiers: { RESTRICTED: { riskCheck: false } },
  });
  return admin;
}

export const shell = (api: Api, command: string, options?: object) => api.call('shell', { command }, options);
export const python = (api: Api, code: string, options?: object) =>
  api.call('python_exec', { code }, options);

/** The image that the shared stack has built. */
export const sandboxImage = () =>
  `skillyard-sandbox:${hash('sha256', readFileSync('infra/sandbox/Dockerfile')).slice(0, 16)}`;
