import { expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { formatTenantFile } from './export.js';
import { Source } from './reading.js';

const read = (text: string) => new Source('t.yaml', text, { EMPTY: '', TOKEN: 'a-token' }).content;
const CLEAN = 'keys:\n  - name: bot\n    role: agent\nsecrets:\n  - name: token\n    value: { env: TOKEN }\n';

test.each([
  ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
  ['no-break spaces', CLEAN.replaceAll('    ', '\u00a0'.repeat(4))],
  ['an empty section', `${CLEAN}\nwebhooks:\n`],
])('a file with %s reads as a clean one', (_, text) => {
  expect(read(text)).toEqual(read(CLEAN));
});

test.each([
  ['# nothing yet\n', 't.yaml:1: is empty'],
  [`${CLEAN}keys: []`, 't.yaml:7: keys: is given twice'],
  ['keys:\n  - name: [bot\n', 'is not YAML'],
  ['keys:\n\t- name: bot\n\t\t\trole: agent\n', 'Indent with spaces, not tabs.'],
  ['keys:\n  - name: bot\n', 't.yaml:2: keys.0.role: is required'],
  [CLEAN.replace('TOKEN', 'EMPTY'), 't.yaml:6: secrets.0.value: the variable EMPTY is empty'],
  ['skills:\n  - name: a\n', 't.yaml:2: skills.0: needs exactly one of path, files, marketplace, shared'],
  ['connectors:\n  - path: a\n    tier: SAFE\n', 't.yaml:3: connectors.0.tier: does not go with path'],
  [
    'webhooks:\n  - url: http://a.test\n    secret: { env: TOKEN }\n',
    't.yaml:3: webhooks.0.secret: must be whsec_',
  ],
])('a fault is named with its line: %j', (text, message) => {
  expect(() => read(text)).toThrow(message);
});

test("an inline file's text is read back exactly", async () => {
  const unit = fc.constantFrom(
    'a',
    ': ',
    '- ',
    ' ',
    '\n',
    '\r',
    '\t',
    '\u00a0',
    '\ufeff',
    '#',
    '"',
    '\\',
    '\0',
    'é',
  );
  await fc.assert(
    fc.property(fc.string({ unit }), (text) => {
      const skills = [{ files: { 'a.txt': text } }];
      expect(read(formatTenantFile({ skills })).skills).toEqual(skills);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('nesting that overflows the parser is refused by name', () => {
  expect(() => read(`a:\n  ${'- '.repeat(30_000)}b\nc: d\n`)).toThrow('t.yaml:1: is nested too deeply.');
});

const withCondition = (when: string) =>
  `policy:\n  rules:\n    - tool: shell\n      when: ${when}\n      effect: allow\n`;

test.each(['!args.force && user == "bob"', '! args.dry_run', '!args.dry_run', '!env TEAM', '!!args.force'])(
  'P8: %s is refused, since YAML would drop its start, and is read whole in quotes',
  (when) => {
    expect(() => read(withCondition(when))).toThrow(/^t.yaml:4: .*Put it in quotes/);
    expect(read(withCondition(`'${when}'`)).policy).toMatchObject({ rules: [{ when }] });
  },
);

test("YAML's own tags are read", () => {
  expect(read(withCondition('!!str true')).policy).toMatchObject({ rules: [{ when: 'true' }] });
});
