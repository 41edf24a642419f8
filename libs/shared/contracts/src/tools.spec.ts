import { expect, test } from '@jest/globals';
import { compileToolGlob, normalizedToolNames } from './tools.js';

test.each([
  ['echo', 'echo', true],
  ['echo', 'echoes', false],
  ['***', 'echo', true],
  ['my-skill:**', 'my_skill__run', true],
  ['e**h***o', 'echo', true],
  ['ec**cho', 'echo', false],
  [`${'*'.repeat(196)}z1`, 'quiz1', true],
  [`${'*'.repeat(196)}z1`, 'quiz10', false],
])('the glob %s against %s gives %s', (glob, name, matches) => {
  expect(compileToolGlob(glob)(normalizedToolNames(name))).toBe(matches);
});
