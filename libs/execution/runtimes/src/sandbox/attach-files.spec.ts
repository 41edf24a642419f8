import 'reflect-metadata';
import { buffer } from 'node:stream/consumers';
import { expect, test } from '@jest/globals';
import { Problem } from '#shared/contracts';
import { attachFiles } from './attach-files.js';

function attachWhenReadingThrows(problem: Problem) {
  const call: any = { maxFileBytes: 100, attach: (_: unknown, content: any) => buffer(content) };
  async function* read() {
    yield await Promise.reject<Buffer>(problem);
  }
  return attachFiles(call, { read }, [{ path: '/data/out/a', size: 1 }], { output: 'Done.' });
}

test('P8: a call whose sandbox is lost while its files are read fails, and says where they are', async () => {
  expect(await attachWhenReadingThrows(new Problem('sandbox_failed', 'The sandbox ended.'))).toEqual({
    output: 'Done.\n[The sandbox ended. The files are in /data/out.]',
    error: { code: 'sandbox_failed', message: 'The sandbox ended.' },
  });
});

test('a file that changed meanwhile is only left out', async () => {
  expect(await attachWhenReadingThrows(new Problem('conflict', 'It changed.'))).toEqual({
    output: 'Done.\n[1 more files are in /data/out, but not attached.]',
    truncated: true,
    isOutputComplete: true,
  });
});
