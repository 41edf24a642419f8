import { expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { installEffects } from '../support/counting-skill.js';
import { Stack } from '../support/stack.js';

test('however decisions and cancellations race, a call ends once and has its effect only if approved', async () => {
  const admin = await Stack.shared().tenant();
  const effects = await installEffects(admin);
  await admin.ok('PUT', '/v1/policy', { rules: [{ tool: '*', effect: 'ask' }] });
  const burst = fc.array(fc.constantFrom('approve', 'approve', 'reject', 'cancel'), {
    minLength: 1,
    maxLength: 3,
  });
  const seen = new Set<string>();
  let count = 0;

  await fc.assert(
    fc.asyncProperty(fc.array(burst, { minLength: 1, maxLength: 3 }), async (bursts) => {
      const tag = `t${count++}`;
      const call = await admin.call('effects__now', { tag });
      const replies = [];
      for (const verbs of bursts) {
        replies.push(
          ...(await Promise.all(
            verbs.map(async (verb) => ({
              verb,
              ...(await admin.send('POST', `/v1/calls/${call.id}/${verb}`)),
            })),
          )),
        );
      }
      const { status } = await admin.ended(call);
      seen.add(status);
      const took = replies.filter((reply) => reply.status === 200);
      const decisions = took.map(({ verb }) => verb).filter((verb) => verb !== 'cancel');
      const actions = (await admin.get(`/v1/audit?callId=${call.id}`)).items.map(({ action }: any) => action);

      expect(replies.filter((reply) => ![200, 409].includes(reply.status))).toEqual([]);
      expect(decisions.length).toBeLessThanOrEqual(1);
      expect(took.filter(({ body }) => body.finishedAt && body.status !== status)).toEqual([]);
      expect(actions.filter((action: string) => /succeeded|rejected|cancelled|failed/.test(action))).toEqual([
        `call.${status}`,
      ]);
      expect(effects.count(tag)).toBeLessThanOrEqual(decisions[0] === 'approve' ? 1 : 0);
      if (status === 'succeeded') expect(effects.count(tag)).toBe(1);
    }),
    { seed: 1, numRuns: 30 },
  );
  expect([...seen].sort()).toEqual(['cancelled', 'rejected', 'succeeded']);
});
