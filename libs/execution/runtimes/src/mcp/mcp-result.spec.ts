import { expect, test } from '@jest/globals';
import type { RunningCall } from '#execution/calls';
import { toOtherResult, toToolResult } from './mcp-result.js';

async function attachedBy(block: object) {
  const files: string[] = [];
  const attach = async (_: object, bytes: Buffer) => ({ id: String(files.push(bytes.toString())) });
  await toToolResult({ attach, tenant: { id: 'a' } } as unknown as RunningCall, { content: [block] });
  return files;
}

const blocks = (data: string) => [
  { type: 'image', data },
  { type: 'resource', resource: { uri: 'file:///a', blob: data } },
];

test.each(['aGVsbG8=', 'aGVs\r\nbG8', 'data:image/png;base64,aGVsbG8='].flatMap(blocks))(
  '%j gives its bytes',
  async (block) => {
    expect(await attachedBy(block)).toEqual(['hello']);
  },
);

test.each(['aGU=bGxv', 'hello, world', '/tmp/a.png'].flatMap(blocks))('%j fails the call', async (block) => {
  await expect(attachedBy(block)).rejects.toThrow('not valid base64');
});

test('a media type that is not one is dropped, and a block with none stays as it is', async () => {
  const content = [{ type: 'a', mimeType: 0 }, { type: 'b', mimeType: 'text/plain' }, { type: 'c' }];
  const result = await toToolResult({ tenant: { id: 'a' } } as RunningCall, { content });
  expect(result.content).toStrictEqual([
    { type: 'a', mimeType: undefined },
    { type: 'b', mimeType: 'text/plain' },
    { type: 'c' },
  ]);
});

test("P5: a block's other keys are kept without being read", async () => {
  let reads = 0;
  const block = {
    type: 'image',
    data: 'aGk=',
    get other() {
      return ++reads;
    },
  };
  const call = { tenant: { id: 'a' }, attach: async () => ({ id: '1' }) } as unknown as RunningCall;
  const { content } = await toToolResult(call, { content: [block] });
  expect(reads).toBe(0);
  expect(content).toEqual([{ type: 'image', artifactId: '1', other: expect.any(Number) }]);
});

test('P5: text past 10,000 blocks becomes one block, and anything else past them is refused', async () => {
  const content = Array.from({ length: 10_005 }, (_, index) => ({ type: 'text', text: String(index) }));
  const result = await toToolResult({ tenant: { id: 'a' } } as RunningCall, { content });
  expect(result.content).toHaveLength(10_001);
  expect(result.output).toBe(content.map(({ text }) => text).join('\n'));
  await expect(
    toToolResult({ tenant: { id: 'a' } } as RunningCall, { content: [...content, { type: 'a' }] }),
  ).rejects.toThrow('over 10000 blocks');
  expect(() => toOtherResult('resources/read', { contents: content })).toThrow('over 10000 blocks');
});
