import { expect, test } from '@jest/globals';
import { describeRisk } from './approvals.js';

const describe = (found: object) => {
  const rehearsal = {
    created: [],
    modified: [],
    deleted: [],
    hosts: [],
    exitCode: 0,
    incomplete: null,
    ...found,
  };
  return describeRisk({
    decision: { reason: 'Held.' },
    risk: { level: 'high', reasons: [], rehearsal },
  } as any);
};

test('P8: a rehearsal that failed does not read as harmless', () => {
  expect(describe({ exitCode: 1, hosts: ['a.example'] })).toContain(
    'In rehearsal it changed no file.\nIt tried to reach: a.example\nIt exited with 1.',
  );
});

test('a reviewer sees every changed file', () => {
  const paths = Array.from({ length: 30 }, (_, n) => `f${n}`);
  expect(describe({ deleted: paths.map((path) => ({ path })) })).toContain(paths.join('\n  deleted '));
});
