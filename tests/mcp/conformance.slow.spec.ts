import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, test } from '@jest/globals';
import { Stack, uniqueName } from '../support/stack.js';
import { PROMPTS, startConformanceServer } from './conformance-server.js';
import { addConnector, said } from './support.js';

test('the official conformance suite passes, but for the scenarios that do not apply', async () => {
  const admin = await Stack.shared().tenant();
  const changeLists = async () =>
    said((await addConnector(admin, uniqueName(), upstream, { include: ['test_simple_text'] })).name);
  const upstream = await startConformanceServer([
    { name: 'test_trigger_tool_change', run: changeLists },
    { name: 'test_trigger_prompt_change', run: changeLists },
  ]);
  for (const { name } of upstream.tools) await addConnector(admin, name, upstream, { include: [name] });
  for (const name of Object.keys(PROMPTS))
    await addConnector(admin, name, upstream, { include: [`prompt_${name}`, 'completion_complete'] });
  await addConnector(admin, 'files', upstream, { include: ['resources_*'] });
  const { key } = await admin.withKey({});

  // The suite sends no key, and some scenarios drop the query.
  const proxy = createServer((incoming, outgoing) => {
    const headers = { ...incoming.headers, authorization: `Bearer ${key}` };
    const forwarded = request(
      `${admin.url}/mcp?schemas=original`,
      { method: incoming.method, headers },
      (reply) => reply.pipe(outgoing.writeHead(reply.statusCode!, reply.headers)),
    );
    incoming.pipe(forwarded).on('error', () => outgoing.destroy());
    outgoing.on('close', () => forwarded.destroy());
  });
  await once(proxy.listen(0, '127.0.0.1').unref(), 'listening');
  const url = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}/mcp`;
  const findFailures = (revision: string) =>
    new Promise((done) => {
      const flags = ['--url', url, '--requirements', revision];
      execFile('conformance', ['server', ...flags], { maxBuffer: 1 << 26 }, (_, stdout, stderr) => {
        const failed = Array.from(stdout.matchAll(/^✗ ([\w-]+):/gm), ([, scenario]) => scenario);
        done(/^Total: \d{2,} passed/m.test(stdout) ? failed : stdout + stderr);
      });
    });
  // In this order, the scenario that allows a call half a second finds the stack warm.
  const failures = [await findFailures('2025-11-25'), await findFailures('2026-07-28')];
  upstream.close();
  proxy.close().closeAllConnections();
  // docs/reference/mcp-servers.md gives the part of the specification that excuses each.
  expect(failures).toEqual([['resources-subscribe', 'resources-unsubscribe'], ['tasks-required-task-error']]);
}, 180_000);
