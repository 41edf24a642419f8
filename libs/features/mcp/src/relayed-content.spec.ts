import { expect, jest, test } from '@jest/globals';
import { eventLoopWaitMs } from '#platform/process';
import { REDACTED_NOTE } from '#shared/contracts';
import { restoreContent } from './relayed-content.js';

test('P8: a redacted result says so', async () => {
  const call: any = { output: 'Card [redacted]', artifacts: [], redacted: true };
  expect(await restoreContent(call, {} as any)).toEqual([
    { type: 'text', text: 'Card [redacted]' },
    { type: 'text', text: `[${REDACTED_NOTE}]` },
  ]);
});

test("P5: publishing links counts towards the tenant's share of the event loop", async () => {
  const content = [...'abc'].map((uri) => ({ type: 'resource_link', uri }));
  let now = performance.now();
  const clock = jest.spyOn(performance, 'now').mockImplementation(() => now);
  const publish = (uri: string) => ((now += uri === 'c' ? 1000 : 0), `x+${uri}`);
  const blocks = await restoreContent(
    { content, output: '', artifacts: [] } as any,
    { tenantId: 'links', publish } as any,
  );
  const waitMs = eventLoopWaitMs('links');
  clock.mockRestore();
  expect(blocks).toMatchObject([{ uri: 'x+a' }, { uri: 'x+b' }, { uri: 'x+c' }]);
  expect(waitMs).toBeGreaterThan(0);
});
