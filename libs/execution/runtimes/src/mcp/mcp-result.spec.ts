import { expect, test } from '@jest/globals';
import type { RunningCall } from '#execution/calls';
import { toToolResult } from './mcp-result.js';

async function attachedBy(block: object) {
  const files: string[] = [];
  const attach = async (_: object, bytes: Buffer) => ({ id: String(files.push(bytes.toString())) });
  await toToolResult({ attach } as unknown as RunningCall, { content: [block] });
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
  const result = await toToolResult({} as RunningCall, { content });
  expect(result.content).toStrictEqual([{ type: 'a', mimeType: undefined }, ...content.slice(1)]);
});
