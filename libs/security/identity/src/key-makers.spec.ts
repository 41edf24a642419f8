import { expect, test } from '@jest/globals';
import { mayHaveMade, trimMakers } from './key-makers.js';

const make = (maker: any, keyId: string) => ({
  keyId,
  makerIds: trimMakers([maker.keyId, ...maker.makerIds]),
});
const chain = [{ keyId: 'k0', makerIds: [] as string[] }];
while (chain.length < 250) chain.push(make(chain.at(-1), `k${chain.length}`));

test('P10: every maker counts, however long the chain', () => {
  const missed = chain.flatMap((key, at) => chain.slice(0, at).filter((maker) => !mayHaveMade(maker, key)));
  expect(missed).toEqual([]);
});

test('keys whose makers are near each other in a long chain did not make each other', () => {
  for (const at of [249, 240, 10]) {
    const [one, other] = [make(chain[249], 'one'), make(chain[at], 'other')];
    expect([mayHaveMade(one, other), mayHaveMade(other, one)]).toEqual([false, false]);
  }
});
