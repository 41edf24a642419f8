import { expect, test } from '@jest/globals';
import { Scrubber } from '#security/vault';
import { MIB, type OutputChunk } from '#shared/contracts';
import { LiveOutput } from './live-output.js';

async function stream(tenant: string, texts: string[], scrubber = new Scrubber(tenant)) {
  const sent: OutputChunk[] = [];
  const log = { append: async (_: string, chunks: OutputChunk[]) => void sent.push(...chunks) };
  const live = new LiveOutput(log, tenant, 'call', scrubber);
  for (const text of texts) live.write({ stream: 'stdout', text });
  await live.end();
  return sent.map(({ text }) => text).join('');
}

test('P6: a secret that is split between chunks is masked', async () => {
  const scrubber = new Scrubber('t');
  scrubber.add('a-long-token');
  expect(await stream('t', ['is a-lo', 'ng-', 'token.'], scrubber)).toBe('is [secret].');
});

test("P5: a tenant's streamed output stops at 64 MiB as stored, and each call says so once", async () => {
  const text = '\x01'.repeat(MIB / 6);
  const outputs = await Promise.all(Array.from({ length: 70 }, () => stream('busy', [text])));
  expect(outputs.filter((output) => output === text)).toHaveLength(64);
  expect(await stream('busy', ['a', 'b'])).toBe(
    '\n[The streamed output stops here, at its limit. The call goes on.]\n',
  );
  expect(await stream('quiet', ['a', 'b'])).toBe('ab');
});

test('P6: a report of progress whose numbers hold a secret is dropped', async () => {
  const scrubber = new Scrubber('t');
  scrubber.add('48151623');
  const sent: OutputChunk[] = [];
  const log = { append: async (_: string, chunks: OutputChunk[]) => void sent.push(...chunks) };
  const live = new LiveOutput(log, 't', 'call', scrubber);
  for (const [progress, total] of [[48151623], [1, 48151623], [2, 3]])
    live.writeProgress({ progress: progress!, total });
  await live.end();
  expect(sent).toMatchObject([{ text: '2 of 3\n' }]);
});
