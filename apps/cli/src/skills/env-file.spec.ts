import { expect, test } from '@jest/globals';
import { parseEnvFile } from './env-file.js';

test.each([
  ['A=p4ss#word', '#'],
  ['export A=a#word', '#'],
  ['A="ab"#cd"', 'after its closing quote'],
  ['A="ab\\"cd"', 'escaped quote'],
  ['A="ab\\" #cd"', 'escaped quote'],
  ["A='it''s'", 'after its closing quote'],
  ['A="abc\r\nB=2', 'never closed'],
])('P8: %j is ambiguous', (text, cause) => {
  expect(parseEnvFile(text)[0]?.ambiguity).toContain(cause);
});

test.each([
  ['A="abc"# prod', 'abc'],
  ['A=#todo', ''],
  ['A=p4ss # a#b', 'p4ss'],
  ['A="p4ss#word" # note\r\n', 'p4ss#word'],
  ["A='ab\"cd'", 'ab"cd'],
  ['A="one\nA=b#c"', 'one\nA=b#c'],
  ['A=a#b\nA=c', 'c'],
])('%j is %j', (text, value) => {
  expect(parseEnvFile(text)).toEqual([{ name: 'A', value }]);
});
