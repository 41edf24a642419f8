import { expect, test } from '@jest/globals';
import { McpConnection } from './connection.js';

const { signal } = new AbortController();
const junk = { x: { y: Array(20_000).fill({}) } };
const serverInfo = { name: 'a', version: '1' };
const modern = { supportedVersions: ['2026-07-28'], resultType: 'complete', ttlMs: 0, cacheScope: 'private' };

function open(negotiation: 'legacy' | 'modern' | 'auto', result: object) {
  const transport: any = {
    start: async () => undefined,
    close: async () => undefined,
    send: async ({ id }: any) => {
      if (id !== undefined) setImmediate(() => transport.onmessage({ jsonrpc: '2.0', id, result }));
    },
  };
  return McpConnection.open({ transport, negotiation, answers: [], signal, onFlood: () => undefined });
}

test.each([
  ['legacy', { protocolVersion: '2025-11-25', serverInfo }],
  ['auto', modern],
  ['modern', modern],
] as const)('P5: of a large handshake only the used parts are kept (%s)', async (negotiation, base) => {
  const capabilities = { tools: { listChanged: true }, logging: junk, experimental: junk };
  const instructions = 'a'.repeat(100_000);
  const connection = await open(negotiation, { ...base, capabilities, instructions });
  expect(connection.isModern).toBe(negotiation !== 'legacy');
  expect(await connection.listCapabilities(signal)).toEqual({ tools: { listChanged: true }, logging: {} });
  expect(connection.client.getInstructions()?.length).toBe(negotiation === 'modern' ? undefined : 65_536);
  expect(await connection.request('other/method', {}, {})).toMatchObject({ instructions });
});
