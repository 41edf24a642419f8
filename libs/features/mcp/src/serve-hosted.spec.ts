import { expect, test } from '@jest/globals';
import { MIB } from '#shared/contracts';
import { serveHosted } from './serve-hosted.js';

test('P5: past the memory for a list of resources, a server is shown as it was at install', async () => {
  const lister = { source: { skill: { resources: [{ name: 'pinned', uri: 'x://a' }] } } };
  const resources = [{ name: 'live', uri: 'x://a', unused: 'a'.repeat(40 * MIB) }];
  const services = {
    hosted: {
      routes: async () => ({ publish: (_: unknown, uri: string) => uri }),
      tools: async () => [lister, lister, lister],
      runsWithoutApproval: async () => true,
    },
    calls: { start: async () => ({ status: 'succeeded' }) },
    results: { readData: async () => ({ resources }) },
  };
  const handlers = new Map();
  const server = { setRequestHandler: () => undefined, use: handlers.set.bind(handlers) };
  serveHosted(services as any, { principal: { tenantId: 't' }, origin: {} } as any, server as any);
  const listed = await handlers.get('resources/list')({}, { mcpReq: {} }, async () => ({ resources: [] }));
  expect(listed.resources.map(({ name }: any) => name)).toEqual(['live', 'live', 'pinned']);
});
