import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import type { Api } from '../support/api.js';
import { document } from '../support/contract.js';
import { Stack } from '../support/stack.js';
import { pythonWithPackages } from './python.js';

// With no network and no model, 502 and 503 are the right answers to some requests.
const CONFIG = 'checks.not_a_server_error.expected-statuses = ["2xx", "3xx", "4xx", "502", "503"]';
const CHECKS = [
  'not_a_server_error',
  'status_code_conformance',
  'content_type_conformance',
  'response_schema_conformance',
];

let stack: Stack;
let python: string;

beforeAll(async () => {
  python = pythonWithPackages();
  stack = await Stack.start({ NODE_OPTIONS: `--import ${resolve('dist/tests/support/no-network.js')}` });
  writeFileSync(join(stack.env.SKILLYARD_HOME!, 'schemathesis.toml'), CONFIG);
  await stack.waitForSandboxStatus();
}, 300_000);
afterAll(() => stack.stop());

/** Fuzzes the operations of a role, and returns schemathesis's exit code and report. */
async function fuzz(api: Api, role: string) {
  const ids = Object.values<any>(document.paths)
    .flatMap((operations) => Object.values<any>(operations))
    // The admin's run covers the routes that both roles share, and the public routes.
    .filter(
      ({ 'x-access': access }) => (access === 'public' || access.includes('admin')) === (role === 'admin'),
    )
    .map(({ operationId }) => operationId);
  const options = {
    url: api.url,
    header: `authorization: Bearer ${api.key}`,
    'include-operation-id-regex': `^(${ids.join('|')})$`,
    checks: CHECKS.join(),
    phases: 'fuzzing',
    'max-examples': 5,
    seed: 1,
    'generation-database': 'none',
    'suppress-health-check': 'all',
    warnings: 'off',
  };
  const flags = Object.entries(options).map(([name, value]) => `--${name}=${value}`);
  const args = ['run', resolve('docs/openapi.json'), '--no-shrink', '--no-color', ...flags];
  const program = join(dirname(python), 'schemathesis');
  const { code = 0, stdout } = await promisify(execFile)(program, args, {
    cwd: stack.env.SKILLYARD_HOME,
    // With this set, the report holds every frame of the progress bar.
    env: { ...process.env, FORCE_COLOR: undefined },
  }).catch((error) => error);
  return { code, report: stdout, operations: ids.length };
}

test.each(['admin', 'operator'])(
  'generated requests of the %s get no 500, and only documented replies',
  async (role) => {
    const { code, report, operations } = await fuzz(
      role === 'admin' ? await stack.tenant() : stack.operator,
      role,
    );
    expect(code === 0 ? '' : report).toBe('');
    expect(report).toContain(`Tested: ${operations}\n`);
  },
  400_000,
);
