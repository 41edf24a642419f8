import { setImmediate as nextIteration } from 'node:timers/promises';
import { expect, jest, test } from '@jest/globals';
import { SkillGenerator } from './generator.js';

function createGenerator(models: any) {
  const unused: any = {};
  const installer: any = { assertMayInstall: async () => undefined };
  return new SkillGenerator({ generationAttempts: 1 } as any, unused, unused, installer, models, unused);
}

test('P5: a tenant generates four skills at once, with 100 waiting', async () => {
  const reply = Promise.withResolvers<object>();
  const complete = jest.fn<(tenantId: string) => Promise<object>>(() => reply.promise);
  const generator = createGenerator({ complete });
  const generate = (tenantId: string) =>
    generator.generate({ tenantId, actor: 'key' }, { capability: 'Tides' }).catch(({ code }) => code);

  const accepted = [...Array.from({ length: 104 }, () => generate('noisy')), generate('quiet')];
  expect(await generate('noisy')).toBe('tenant_busy');
  await nextIteration();
  expect(complete.mock.calls.map(([id]) => id)).toEqual(['noisy', 'noisy', 'noisy', 'noisy', 'quiet']);
  reply.resolve({ text: 'No skill' });
  expect(new Set(await Promise.all(accepted))).toEqual(new Set(['generation_failed']));
});

test('a model that does not answer in time fails the generation, and says so', async () => {
  const timeout = jest
    .spyOn(AbortSignal, 'timeout')
    .mockReturnValue(AbortSignal.abort(new DOMException('Timed out.', 'TimeoutError')));
  const generator = createGenerator({
    complete: (_: string, { signal }: any) => Promise.reject(signal.reason),
  });
  const generated = generator.generate({ tenantId: 'slow', actor: 'key' }, { capability: 'Tides' });
  await expect(generated.finally(() => timeout.mockRestore())).rejects.toMatchObject({
    code: 'model_failed',
    message: 'The model did not answer within 180 s.',
  });
});
