import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from '@jest/globals';
import { PIXEL, startMcpServer } from '../mcp/support.js';
import { pythonWithPackages } from '../openapi/python.js';
import { Stack } from '../support/stack.js';

const run = promisify(execFile);

test('the Python SDK installs, and passes its tests against the product and three agent frameworks', async () => {
  const { url, env } = Stack.shared();
  const python = pythonWithPackages('sdk/python/tests/requirements.txt');
  const folder = mkdtempSync(join(tmpdir(), 'skillyard-python-'));
  const server = await startMcpServer([
    {
      name: 'draw',
      inputSchema: { type: 'object', properties: { config: { type: 'string' }, self: { type: 'string' } } },
      run: ({ config }: any) => ({
        content: [{ type: 'image', mimeType: 'image/png', data: PIXEL }],
        isError: config === 'fail',
      }),
    },
  ]);
  try {
    await run(python, [
      '-m',
      'uv',
      'pip',
      'install',
      '--system-certs',
      '--no-deps',
      '--no-cache',
      '--target',
      folder,
      './sdk/python',
    ]);
    const { stdout } = await run(
      python,
      ['-m', 'pytest', '-q', '--tb=short', '-p', 'no:cacheprovider', 'sdk/python/tests'],
      {
        env: {
          PATH: process.env.PATH,
          PYTHONPATH: folder,
          SKILLYARD_URL: url,
          SKILLYARD_OPERATOR_KEY: env.SKILLYARD_OPERATOR_KEY,
          TEST_MCP_URL: server.url,
        },
      },
    ).catch((error) => Promise.reject(new Error(error.stdout + error.stderr)));
    expect(stdout).toMatch(/^\d+ passed/m);
  } finally {
    rmSync(folder, { recursive: true });
  }
}, 600_000);
