import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { describe } from '@jest/globals';
import type { Api } from '../support/api.js';
import { isOnCluster } from '../support/cluster.js';
import { hasBubblewrap, hasDocker } from '../support/sandbox-drivers.js';
import { describeIf } from '../support/needs.js';
import { Stack } from '../support/stack.js';

export type DriverName = 'docker' | 'bubblewrap' | 'kubernetes';

export const describeDocker = describeIf(hasDocker, 'no Docker engine answers');
export const describeBubblewrap = describeIf(hasBubblewrap, 'bubblewrap cannot make namespaces here');
export const DRIVERS: [DriverName, typeof describeDocker][] = isOnCluster
  ? [['kubernetes', describe]]
  : [
      ['docker', describeDocker],
      ['bubblewrap', describeBubblewrap],
    ];

/** Runs one suite under each driver, on that driver's shared stack. */
export function underEachDriver(suite: (stack: () => Stack, driver: DriverName) => void) {
  for (const [driver, describeDriver] of DRIVERS) {
    describeDriver(driver, () => suite(() => Stack.shared(driver), driver));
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
