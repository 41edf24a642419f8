import { setImmediate as nextIteration } from 'node:timers/promises';
import { expect, jest, test } from '@jest/globals';
import { SkillGenerator } from './generator.js';

test('P5: a tenant generates four skills at once, with 100 waiting', async () => {
  const reply = Promise.withResolvers<object>();
  const complete = jest.fn<(tenantId: string) => Promise<object>>(() => reply.promise);
  const unused: any = {};
  const generator = new SkillGenerator(
    { generationAttempts: 1 } as any,
    unused,
    unused,
    { complete } as any,
    unused,
  );
  const generate = (tenantId: string) =>
    generator.generate({ tenantId, actor: 'key' }, { capability: 'Tides' }).catch(({ code }) => code);

  const accepted = [...Array.from({ length: 104 }, () => generate('noisy')), generate('quiet')];
  expect(await generate('noisy')).toBe('tenant_busy');
  await nextIteration();
  expect(complete.mock.calls.map(([id]) => id)).toEqual(['noisy', 'noisy', 'noisy', 'noisy', 'quiet']);
  reply.resolve({ text: 'No skill' });
  expect(new Set(await Promise.all(accepted))).toEqual(new Set(['generation_failed']));
});
